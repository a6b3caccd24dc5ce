# How students' states change in one step. Every number is an assumption, fitted to no class.
# A gain is a share of the way to 1, and a loss a share of the way to 0.
start: {attention: 0.65, emotion: 0.55, spread: 0.12}   # Knowledge starts at the level's accuracy
fatigue: 0.04           # Attention that everyone loses
refocus: 0.03           # Attention that everyone gains from each move that keeps the class together
speaking: 0.25          # Attention that a speaker gains
settling: 0.1           # How far emotion returns to its start
success: 0.25           # Emotion that a right try gains
setback: 0.2            # Emotion that a wrong try loses
learning: 0.04          # Knowledge gained, times the level's pace, attention, and emotion + 0.5
reasoning: 0.5          # More learning in a step where a student gives evidence, as a share
aimed_hint: 1.0         # More learning in a step with a hint that is aimed at a real error, as a share
peers: 0.15             # How far a state moves to the neighbours' mean. Knowledge only rises
