def advance(state, turn):
    return (state ** 2 * 6364136223 + turn) % 1000000007


state = 90210
seen = []
for turn in range(1, 7):
    state = advance(state, turn)
    seen.append(state)
print(max(seen) - min(seen))
