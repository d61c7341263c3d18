total = 5
for value in [17, 42, 8, 93, 64, 25]:
    if value % 2 == 0:
        total = total * 3 + value
    else:
        total -= value // 4
print(total)
