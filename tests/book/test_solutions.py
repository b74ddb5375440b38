"""Only an exact mark removes anything, and whatever else looks like an answer is found."""

import nbformat
import pytest
import scan
from chapters import BOOK, NOTEBOOKS, is_ours, read, tags
from marks import UnclearMark, strip
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook


def finds(*cells):
    notebook = new_notebook(cells=list(cells))
    return list(scan.in_notebook(notebook, strip(notebook).lines))


@pytest.mark.parametrize(
    "line",
    [
        "## Solution 5a",
        "### Model solution",
        "## Exercise 8 - Solution",
        "Worked answers\n--------------",
        ":::{dropdown} Show me the solution\nx\n:::",
        ":::{dropdown} Solution 1\nx\n:::",
        "```{admonition} Answer\nx\n```",
        "```{tab-item} Our solution\nx\n```",
        ":class: dropdown solution",
        ".. dropdown:: Solution",
        "**Solution.** It is 4.",
        "- *Answer to (b)* is 4",
        "> __Model answer__",
        "(a) Answer: 4",
        "What is 2 + 2? **Answer:** 4",
        "Solution. It is 4.",
        "Solution 3b",
        "Suggested solution — it is 4",
        "SOLUTION",
        "✅ Soln: 4",
        "solution: 4",
        "Ans = 4",
        "The answer: 4",
        '<div class="solution">',
        "<section id=modelAnswer>",
        "<summary>Click for the <i>answer</i></summary>",
        "<font color=red>Solution</font> 4",
        "<!-- the solution is 4 -->",
        "% the answer is 4",
        "\\begin{solution}",
        "::: {.solution}\nx\n:::",
        "![Solution](a.png)",
        "| Question | Answer |\n|---|---|",
        "    # the solution",
    ],
)
def test_an_unmarked_answer_is_found_at_its_line_and_kept(line):
    cell = new_markdown_cell(f"Some words.\n\n{line}\n\nMore.")
    assert [find[:2] for find in finds(cell)] == [(0, 2)]
    assert strip(new_notebook(cells=[cell])).notebook.cells == [cell]


@pytest.mark.parametrize(
    "cell",
    [
        new_code_cell("# SOLUTION\nx = 4"),
        new_code_cell("x = 4  # the answer"),
        new_code_cell("#@title Solution"),
        new_code_cell("# BEGIN SOLUTION NO PROMPT"),
        new_code_cell("%load solutions/one.py"),
        new_code_cell("%%markdown\n**Solution.** 4"),
        new_code_cell("x = 4", metadata={"tags": ["Solution-2"]}),
        new_code_cell("x = 4", metadata={"tags": ["hide_answer"]}),
        new_code_cell("x = 4", metadata={"solution2": "hidden"}),
        new_markdown_cell("<details><summary>\nSolution\n</summary>4</details>"),
    ],
    ids=lambda cell: cell.source[:12],
)
def test_a_cell_that_looks_like_an_answer_is_found(cell):
    assert len(finds(cell)) == 1


def test_a_hidden_cell_after_a_solution_is_found():
    fold = new_markdown_cell(":::{dropdown} Solution\n4\n:::")
    assert finds(fold, new_code_cell("assert x == 4", metadata={"tags": ["remove-cell"]}))


@pytest.mark.parametrize(
    "text",
    [
        ":::{note}\nThe solution of the system is unique.\n:::",
        "Solutions of this equation may oscillate.",
        "Answer the questions below, and justify each answer.",
        "We seek the least-squares\nsolution. It is unique.",
        ":::{dropdown} Resolution\nKept\n:::",
        "## A solver, and its console",
    ],
)
def test_running_prose_is_kept_and_passed(text):
    cell = new_markdown_cell(text)
    assert not finds(cell) and strip(new_notebook(cells=[cell])).notebook.cells == [cell]


@pytest.mark.parametrize(
    "text",
    [
        "```{dropdown} Solution\n```python\nx = 1\n```\nSECRET\n```",
        "```{dropdown} Solution\nSee\n```\nSECRET\n```\nthat\n```",
        ":::{dropdown} Solution\n:::{note}\nA note\n:::\nSECRET\n:::",
        ":::{dropdown} Solution\nIt goes on in the next cell.",
        ":::{solution-start} q\n:::\nSECRET",
        "SECRET\n\n:::{solution-end}\n:::",
        "BEGIN SOLUTION\nSECRET",
        "SECRET\n### END SOLUTION",
    ],
)
def test_a_mark_whose_end_is_in_doubt_is_refused(text):
    with pytest.raises(UnclearMark):
        strip(new_notebook(cells=[new_markdown_cell(text)]))


def test_nbgraders_marks_take_only_their_own_lines():
    marked = "def f():\n    ### BEGIN SOLUTION\n    return 4\n    ### END SOLUTION\nprint(f)"
    graded = {"nbgrader": {"solution": True}}
    cells = [new_code_cell(marked, metadata=graded), new_markdown_cell("4", metadata=graded)]
    (kept,) = strip(new_notebook(cells=cells)).notebook.cells
    assert kept.source == "def f():\n    raise NotImplementedError  # YOUR CODE HERE\nprint(f)"


@pytest.mark.parametrize(
    "path", [p for p in NOTEBOOKS if is_ours(read(p))], ids=lambda p: p.stem
)
def test_our_chapters_lose_their_solutions_and_can_share_their_run(path):
    notebook = read(path)
    left = nbformat.writes(strip(notebook).notebook)
    assert "{dropdown} Solution" not in left and "answer(" not in left
    marked = [
        "solution" in tags(c) for c in notebook.cells if c.cell_type == "code" and c.source
    ]
    assert marked == sorted(marked)


def test_our_own_pages_do_not_stop_a_classs_edition():
    names = "api", "benchmarks", "bibliography", "contributing", "notation", "teaching", "terms"
    ours = [read(BOOK / f"{name}.md") for name in names] + [
        *filter(is_ours, map(read, NOTEBOOKS))
    ]
    assert [find for notebook in ours for find in finds(*notebook.cells)] == []
