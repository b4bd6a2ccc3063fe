"""The manual's pages, taken apart into fenced blocks and prose."""
import re
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
FENCE = re.compile(r"^(?:<!-- (needs|file|if installed): ([^\n]+) -->\n)?```(\w*)\n(.*?)^```$", re.M | re.S)


@dataclass
class Block:
    place: str
    mark: str  # The key of the comment on the line before, if there is one.
    argument: str
    language: str
    text: str


class Page:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.name = str(path.relative_to(ROOT))
        text = path.read_text(encoding="utf-8")
        self.prose = FENCE.sub("", text)
        self.blocks = []
        for fence in FENCE.finditer(text):
            line = text.count("\n", 0, fence.start(4))
            self.blocks.append(Block(f"{self.name}:{line}", *fence.groups("")))

    def anchors(self) -> set[str]:
        titles = re.findall(r"^#+ (.*)", self.prose, re.M)
        return {re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles}

    def links(self) -> list[str]:
        """Those that lead to the project's own files."""
        return [link for link in re.findall(r"\]\(([^)\s]+)\)", self.prose) if "://" not in link]


def read_pages() -> list[Page]:
    return [Page(path) for path in [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]]
