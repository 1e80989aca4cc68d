"""Draw the shipped agents' pictures again:  python -m scripts.draw_portraits"""

from silver_core.agents.agent import Agent
from silver_core.agents.portraits import keep_portrait
from silver_core.files.workspace import PRETRAINED
from silver_core.schema.portraits import PORTRAIT


def main() -> None:
    for folder in sorted(path.parent for path in PRETRAINED.glob("*/card.json")):
        path = folder / PORTRAIT
        path.unlink(missing_ok=True)
        keep_portrait(Agent.load(folder), folder)
        print(f"{folder.name}:", f"{path.stat().st_size:,} bytes" if path.exists() else "its environment draws nothing")


if __name__ == "__main__":
    main()
