"""Times markitdown on files, and prints JSON. Usage: python theirs.py WARM_UPS ROUNDS FILE..."""

import io
import json
import statistics
import sys
import time
from pathlib import Path

from markitdown import MarkItDown, StreamInfo

warm_ups, rounds = int(sys.argv[1]), int(sys.argv[2])
files = {path: path.read_bytes() for path in map(Path, sys.argv[3:])}
converter = MarkItDown()
seconds = {path.name: [] for path in files}
texts = {}
for turn in range(warm_ups + rounds):
    if turn == warm_ups:
        cpu = time.process_time()
    for path, content in files.items():
        start = time.perf_counter()
        info = StreamInfo(extension=path.suffix, filename=path.name)
        texts[path.name] = converter.convert_stream(io.BytesIO(content), stream_info=info).markdown
        seconds[path.name].append(time.perf_counter() - start)
medians = {name: statistics.median(times[warm_ups:]) for name, times in seconds.items()}
print(json.dumps({"seconds": medians, "texts": texts, "cpu": (time.process_time() - cpu) / rounds}))
