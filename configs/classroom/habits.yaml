# Which move follows which, as rough weights of our own. `classroom fit-habits` makes such a file from lessons.
# Columns, and rows: the teacher's none, keeping_together, getting_students_to_relate, restating, revoicing,
# pressing_for_accuracy and pressing_for_reasoning; a student's none, relating_to_another,
# asking_for_information, making_a_claim and providing_evidence.
bands:
  all:
    - [10, 2, 0, 0, 0, 4, 0, 1, 0, 1, 0, 0]
    - [4, 1, 0, 0, 0, 2, 0, 3, 0, 0, 3, 1]
    - [2, 1, 0, 0, 0, 0, 0, 1, 6, 0, 1, 1]
    - [5, 1, 1, 0, 0, 3, 1, 0, 0, 0, 0, 0]
    - [5, 1, 1, 0, 0, 2, 1, 1, 0, 0, 0, 0]
    - [1, 1, 0, 0, 0, 1, 0, 1, 0, 0, 8, 1]
    - [1, 1, 0, 0, 0, 0, 0, 1, 0, 0, 1, 7]
    - [5, 2, 0, 0, 0, 2, 0, 2, 0, 0, 1, 0]
    - [2, 1, 1, 0, 1, 1, 0, 1, 3, 0, 0, 1]
    - [6, 1, 0, 0, 0, 1, 0, 1, 1, 0, 1, 0]
    - [4, 1, 1, 2, 2, 2, 1, 1, 1, 0, 1, 0]
    - [4, 1, 1, 0, 2, 1, 0, 0, 1, 0, 0, 3]
