"""Whole numbers in English words, written without the reader's tables."""


def in_english(number):
    small = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen"
    small = f"{small} sixteen seventeen eighteen nineteen".split()
    for size, word in ((10**6, "million"), (1000, "thousand"), (100, "hundred")):
        if number >= size:
            rest = f" {in_english(number % size)}" if number % size else ""
            return f"{in_english(number // size)} {word}{rest}"
    if number < 20:
        return small[number]
    tens = ["twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"][number // 10 - 2]
    return f"{tens}-{small[number % 10]}" if number % 10 else tens
