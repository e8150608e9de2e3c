"""The breaches, as their files give them."""

import tomllib
from dataclasses import dataclass
from pathlib import Path

FOLDER = Path(__file__).resolve().parent


@dataclass(frozen=True)
class Breach:
    promise: int
    breaks: str
    file: str
    old: str
    new: str
    test: str
    says: str | None = None

    def __str__(self):
        return f"{self.promise}: {self.breaks}"

    def broken_text(self, root):
        text = (root / self.file).read_text()
        if (count := text.count(self.old)) != 1:
            raise ValueError(f"{self.file} has the old text {count} times: {self.old!r}")
        return text.replace(self.old, self.new)


def breaches():
    return [
        Breach(int(path.name.partition("-")[0]), **entry)
        for path in sorted(FOLDER.glob("*.toml"))
        for entry in tomllib.loads(path.read_text()).get("breach", [])
    ]
