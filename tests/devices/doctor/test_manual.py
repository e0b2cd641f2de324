import ast
import re

from tests.support import ROOT


def test_the_troubleshooting_page_quotes_real_messages():
    trees = (
        ast.parse(file.read_bytes()) for top in ("core", "deploy") for file in (ROOT / top).rglob("*.py")
    )
    said = "\n".join(
        str(node.value) for tree in trees for node in ast.walk(tree) if isinstance(node, ast.Constant)
    )
    page = (ROOT / "docs" / "troubleshooting.md").read_text(encoding="utf-8")
    cells = re.findall(r"(?m)^\| (`(?!hashrig )[^|]+)\|", page)
    quoted = [message for cell in cells for message in re.findall("`([^`]+)`", cell)]
    assert quoted
    assert [message for message in quoted if message not in said] == []
