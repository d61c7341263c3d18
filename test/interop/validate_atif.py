"""Prints, as JSON, the errors that Harbor's validator finds in each trajectory of a folder."""

import json
import sys
from pathlib import Path

from harbor.utils.trajectory_validator import TrajectoryValidator


def errors_in(path: Path) -> list[str]:
    validator = TrajectoryValidator()
    validator.validate(path)
    return validator.get_errors()


print(json.dumps([errors_in(path) for path in sorted(Path(sys.argv[1]).glob("*.json"))]))
