import doctest
import re
from pathlib import Path

import pytest

DOCS = Path(__file__).resolve().parents[2] / "docs"


@pytest.mark.parametrize("name", ["python.md", "tensor-cores.md"])
def test_the_examples_in_the_manual_run_as_shown(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    examples = "".join(re.findall(r"```pycon\n(.*?)```", (DOCS / name).read_text(), re.DOTALL))
    test = doctest.DocTestParser().get_doctest(examples, {}, name, None, 0)
    results = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(test)
    assert results.attempted > 0
    assert results.failed == 0
