"""A lecturer copies the book, adds untidy pages with solutions, and builds both editions."""

import os
import re
import shutil
import subprocess
import sys
from base64 import b64decode, b64encode
from contextlib import suppress
from copy import deepcopy
from html import unescape
from io import BytesIO
from zipfile import ZipFile, is_zipfile

import nbclient
import nbformat
import pytest
from chapters import ROOT, read, tags
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_raw_cell
from PIL import Image
from pypdf import PdfReader, PdfWriter

SECRET = "zanzibar"
TOC = """format: jb-book
root: book/terms
parts:
  - caption: Labs
    numbered: 1
    chapters:
      - file: a/lab
        sections:
          - file: b/lab
      - file: book/elm.ipynb
      - url: https://example.org
        title: Elsewhere
      - glob: more/*
"""
# Each stands between two paragraphs, in a cell of its own.
SPELLINGS = [
    ":::{dropdown} Solution\nSECRET\n:::",
    ":::{dropdown} Solution \r\nSECRET\r\n::: ",
    "```{dropdown} SOLUTION\nSECRET\n```",
    "~~~{dropdown} solution\n:open:\nSECRET\n~~~",
    "::::{dropdown} Solution\n:::{note}\nSECRET\n:::\nSECRET\n::::",
    "````{dropdown} Solution\n```python\nSECRET = 1\n```\nSECRET\n````",
    "- An item\n\n  :::{dropdown} Solution\n  SECRET\n  :::",
    "> :::{dropdown} Solution\n> SECRET\n> :::",
    ":::::{note}\nOuter\n::::{tip}\nInner\n:::{dropdown} Solution\nSECRET\n:::\n::::\n:::::",
    ":::{exercise}\n:label: q1\nAsked\n:::\n\n:::{solution} q1\nSECRET\n:::",
    "=== BEGIN MARK SCHEME ===\nSECRET\n=== END MARK SCHEME ===",
    ":::{note}\nThe solution of the system is unique.\n:::",
]
MARKED_MODULE = f"""import inner
def twice(x):
    ### BEGIN SOLUTION
    return 2 * x  # {SECRET}
    ### END SOLUTION
"""


def picture(colour):
    Image.new("RGB", (9, 9), colour).save(buffer := BytesIO(), "png")
    return buffer.getvalue() + (SECRET.encode() if colour == "black" else b"")


def blank_pdf():
    writer = PdfWriter()
    writer.add_blank_page(9, 9)
    writer.write(buffer := BytesIO())
    return buffer.getvalue()


def tagged(make, source, *each):
    return make(source.replace("SECRET", SECRET), metadata={"tags": list(each)})


def marked_cells():
    cells = [
        tagged(new_markdown_cell, f"Before{i}x\n\n{text}\n\nAfter{i}x")
        for i, text in enumerate(SPELLINGS)
    ]
    pasted = {"secret.png": {"image/png": b64encode(picture("black")).decode()}}
    text = ":::{dropdown} Solution\n![A picture](attachment:secret.png)\n:::\n\nKept."
    gate = ":::{exercise}\n:label: q3\nAsked\n:::\n\n:::{solution-start} q3\n:::"
    return [
        *cells,
        new_markdown_cell(text, attachments=pasted),
        tagged(new_markdown_cell, "SECRET", "solution"),
        tagged(new_code_cell, "import answers; print('SECRET')", "Solution"),
        tagged(new_code_cell, "import ipywidgets; ipywidgets.Label('SECRET')", "solution"),
        tagged(new_raw_cell, "SECRET", "solution"),
        new_code_cell(f"### BEGIN SOLUTION\n'{SECRET}'\n### END SOLUTION"),
        new_code_cell("import warnings\ndef area(): ..."),
        tagged(
            new_code_cell, "def area():\n    warnings.warn('x'); 1 / 0  # SECRET", "solution"
        ),
        tagged(new_code_cell, "area()", "raises-exception"),
        new_code_cell("import helper"),
        new_markdown_cell(gate),
        new_code_cell(f"print('{SECRET}')"),
        new_markdown_cell(f"{SECRET}\n\n:::{{solution-end}}\n:::\n\nThe last words."),
    ]


def published(folder):
    """Return every byte under a folder as text, with archives, PDFs and base64 opened up."""
    contents = []
    for file in (file for file in folder.rglob("*") if file.is_file()):
        if {"mathjax", "vendor"} & {*file.parts}:  # other people's fonts and scripts
            assert SECRET.encode() not in file.read_bytes()
            continue
        if is_zipfile(file):
            with ZipFile(file) as archive:
                contents += map(archive.read, archive.namelist())
        elif file.suffix == ".pdf":
            contents += [page.extract_text().encode() for page in PdfReader(file).pages]
        contents += [file.name.encode(), file.read_bytes()]
        for coded in re.findall(rb"(?:base64,|b\\*['\"])([\w+/]{12,}=*)", contents[-1]):
            with suppress(ValueError):
                contents.append(b64decode(coded))
    return unescape(b" ".join(contents).decode(errors="ignore"))


def words(text):
    return " ".join(re.findall(r"[A-Za-z]+", re.sub(r"<[^<>\n]*>|\\+n", " ", text)))


def secrets(path):
    """Return runs of words from one of our chapters' solutions."""
    opening = ":::{dropdown} Solution"
    cells = [
        c for c in read(path).cells if c.source.startswith(opening) or "solution" in tags(c)
    ]
    return re.findall(r"\b(?:[A-Za-z]+ ){7}[A-Za-z]+\b", "\n".join(c.source for c in cells))


class Copy:
    """A copy of the book with one of our chapters, and the lecturer's pages."""

    def __init__(self, folder):
        self.root, self.log = folder / "copy", folder / "runs.txt"
        unwanted = shutil.ignore_patterns(".*", "_build", "tests", "__py*", "*.ipynb")
        shutil.copytree(ROOT, self.root, ignore=unwanted)
        shutil.copy(ROOT / "book/elm.ipynb", self.root / "book")
        self.write("_toc.yml", TOC)
        self.write("book/terms.md", "# A course\n")

    @property
    def site(self):
        return self.root / "_build/html"

    def write(self, name, content):
        (self.root / name).parent.mkdir(parents=True, exist_ok=True)
        (self.root / name).write_bytes(
            content if isinstance(content, bytes) else content.encode()
        )

    def add(self, name, *cells):
        counted = f"import os; open(r'{self.log}', 'a').write(os.getcwd()[-1] + ' ');"
        cells = [new_markdown_cell("# A lab"), new_code_cell(counted), *cells]
        kernel = {"name": "conda-env-course-py", "display_name": "Course", "language": "python"}
        self.write(
            name, nbformat.writes(new_notebook(cells=cells, metadata={"kernelspec": kernel}))
        )

    def call(self, *command, **variables):
        """Return the exit code, the output, and the last letter of each folder that was run."""
        self.log.write_text("")
        usual = {
            k: v for k, v in os.environ.items() if not re.match("PYTEST|GITHUB|BOOK|SOL", k)
        }
        options = {
            "cwd": self.root,
            "env": usual | variables,
            "capture_output": True,
            "text": True,
        }
        run = subprocess.run([sys.executable, *command], **options)
        return (
            run.returncode,
            run.stdout + run.stderr,
            "".join(sorted(self.log.read_text().split())),
        )

    def build(self, **variables):
        return self.call("tools/build.py", **variables)

    def page(self, name):
        return (self.site / name).read_text(encoding="utf-8")


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    copy = Copy(tmp_path_factory.mktemp("lecturer"))
    for folder, data in ("a", "3 1 2"), ("b", "7 9 8"):
        copy.write(f"{folder}/data.txt", data)
        copy.write(f"{folder}/square.png", picture("red"))
        copy.write(f"{folder}/notes.md", "first draft")
        copy.write(f"{folder}/sheet.pdf", blank_pdf())
        prep = new_notebook(cells=[new_code_cell("factor = 'tenfold'")])
        copy.write(f"{folder}/prep.ipynb", nbformat.writes(prep))
        pasted = {"image.png": {"image/png": b64encode(picture("blue")).decode()}}
        copy.add(
            f"{folder}/lab.ipynb",
            new_markdown_cell("![Pasted](attachment:image.png)", attachments=pasted),
            new_markdown_cell("#### Three levels down\n\n![A square](square.png)"),
            new_code_cell(
                "import numpy as np\nv = np.loadtxt('data.txt')\nprint('sum', v.sum())"
            ),
            new_code_cell("import matplotlib.pyplot as plt\nplt.plot(v)"),
            new_code_cell("plt.plot(v)\nplt.title('Again');"),
            new_code_cell("import ipywidgets\nipywidgets.IntSlider(4)"),
            new_code_cell("ipywidgets.interact(lambda k=21: print('twice', 2 * k));"),
            new_code_cell("import warnings; warnings.warn('on purpose')"),
            new_code_cell("%run ../common/setup.py\n%run prep.ipynb\nprint(unit, factor)"),
            new_code_cell("print(open('notes.md').read())"),
            new_markdown_cell(
                '![Titled](square.png "A title") [sheet](sheet.pdf) [next](../more/Week%203.ipynb)'
                "\n\n\\begin{align}\nx &= 1\n\\end{align}"
            ),
        )
    copy.add("more/marked.ipynb", *marked_cells())
    text = "# A text notebook\n\n```{code-cell}\nprint(6 * 7)\n```\n\n"
    copy.write("more/text.md", f"{text}```{{code-cell}}\n:tags: [solution]\n'{SECRET}'\n```\n")
    copy.write(
        "more/words.md", f"# Words\n\n{SPELLINGS[0]}\n\nStays.".replace("SECRET", SECRET)
    )
    copy.write("common/setup.py", "unit = 'metres'")
    copy.write("more/helper.py", MARKED_MODULE)
    copy.write("more/inner.py", "")
    copy.write(
        "more/Week 3.ipynb",
        nbformat.writes(new_notebook(cells=[new_markdown_cell("# Week 3")])),
    )
    copy.write("more/loaded.md", "# Loaded\n\n```{code-cell}\n:load: snippet.py\n```\n")
    copy.write("more/snippet.py", "print(11 * 11)")
    copy.write("more/answers.py", f"'{SECRET}'")
    for stray in ("labs/stray.py", "book/_static/stray.txt", "stray.md"):
        copy.write(stray, f"{SECRET} astray")
    failed, said, runs = copy.build(GITHUB_REPOSITORY="ann/notes")
    assert (failed, runs) == (0, "abe"), said
    return copy


@pytest.fixture
def copy(course, tmp_path):
    """The course after one build of the full edition, for one test to change."""
    copy = deepcopy(course)
    copy.root = shutil.copytree(course.root, tmp_path / "course")
    return copy


def test_the_full_edition_shows_each_page_its_own_outputs(copy):
    page = copy.page("a/lab.html")
    assert "sum 6.0" in page and "sum 24.0" in copy.page("b/lab.html")
    assert "IntSlider(value=4)" in page and "twice 42" in page and "widget-view" not in page
    assert page.count("_images/") >= 2 and page.count('src="data:image/png') == 3
    assert "UserWarning: on purpose" in page and "ipykernel_" not in page
    assert "github/ann/notes/blob/notebooks/notebooks/a-lab.ipynb" in page
    assert "mybinder.org/v2/gh/ann/notes" in page and '"https://github.com/ann/notes"' in page
    assert 'href="sheet.pdf"' in page and (copy.site / "a/sheet.pdf").exists()
    assert 'href="../more/Week%203.html"' in page and 'class="amsmath' in page
    assert ">121" in copy.page("more/loaded.html")
    assert ">42" in copy.page("more/text.html")
    assert "Theorem 2.1" in copy.page("notebooks/elm.ipynb")
    assert copy.page("more/marked.html").count(SECRET) >= len(SPELLINGS)
    everything = published(copy.site)
    assert "astray" not in everything and "7 9 8" in everything
    assert all(map(words(everything).count, secrets(ROOT / "book/elm.ipynb")))


def test_a_download_runs_alone_with_its_data_and_pictures(copy, tmp_path):
    notebook = read(copy.site / "notebooks/b-lab.ipynb")
    assert nbformat.writes(notebook).count("](data:image/png") == 3
    del notebook.cells[0]  # the package is installed already
    (folder := tmp_path / "desk/lab").mkdir(parents=True)
    done = nbformat.writes(nbclient.execute(notebook, cwd=folder))
    assert "sum 24.0" in done and "metres tenfold" in done
    assert "'inner.py'" in copy.page("notebooks/more-marked.ipynb")
    assert "print(6 * 7)" in copy.page("notebooks/more-text.ipynb")


def test_a_classs_edition_has_no_solution_and_no_way_to_the_repository(copy, browser):
    assert copy.build(SOLUTIONS="no")[::2] == (0, "abe")
    copy.write("b/data.txt", "7 9 9")
    copy.write("book/terms.md", "# A course\n\nNew words.\n")
    failed, said, runs = copy.build(SOLUTIONS="no", GITHUB_REPOSITORY="ann/notes")
    assert (failed, runs) == (0, "b"), said
    assert re.search(
        r"marked.ipynb: 19 removed\n +carries more/helper.py, with 1 removed", said
    ), said
    assert copy.call("tools/pdf.py", SOLUTIONS="no")[0] == 0
    pages = PdfReader(copy.site / "elmbook.pdf").pages
    assert "After3x" in " ".join(page.extract_text() for page in pages)
    everything = published(copy.site)
    assert SECRET not in everything.lower() and "ann/notes" not in everything
    assert not any(map(words(everything).count, secrets(ROOT / "book/elm.ipynb")))
    assert not list(copy.site.glob("*.zip")) and "sum 25.0" in copy.page("b/lab.html")
    around = [f"{side}{i}x" for side in ("Before", "After") for i in range(len(SPELLINGS))]
    for name in ("more/marked.html", "notebooks/more-marked.ipynb"):
        for kept in (
            *around,
            "An item",
            "Outer",
            "Asked",
            "system is unique",
            "Kept.",
            "The last words.",
        ):
            assert kept in copy.page(name)
    assert "Stays." in copy.page("more/words.html") and "New words" in everything
    assert "follow one singular value at a time" in everything  # a hint


def test_nbval_passes_them_until_a_result_changes(copy):
    assert copy.call("tools/refresh.py", "a/lab.ipynb", "more/text.md")[0] == 0
    failed, said, _ = copy.call("-m", "pytest", "-q", "a/lab.ipynb", "more/text.md")
    assert not failed and "11 passed" in said, said
    copy.write("a/data.txt", "1 3 2")  # the sum is the same
    copy.write(
        "more/text.md", (copy.root / "more/text.md").read_text().replace("6 * 7", "6 * 8")
    )
    failed, said, _ = copy.call("-m", "pytest", "-q", "a/lab.ipynb", "more/text.md")
    assert "3 failed" in said and "of its pixels differ" in said and "mismatch" in said, said


def test_a_page_follows_every_file_that_its_code_reaches(copy):
    copy.write("common/setup.py", "unit = 'feet'")
    copy.write("more/snippet.py", "print(12 * 12)")
    assert copy.build()[0] == 0
    assert "feet tenfold" in copy.page("a/lab.html") and ">144" in copy.page("more/loaded.html")
    copy.write("a/notes.md", "second draft")
    copy.write("b/prep.ipynb", (copy.root / "b/prep.ipynb").read_text().replace("ten", "two"))
    assert copy.build()[::2] == (0, "ab")
    assert "second draft" in copy.page("a/lab.html") and "twofold" in copy.page("b/lab.html")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("```{code-cell}\nremoved()\n```", "NameError.*define a stub"),
        ("## Solution 2\n\nSECRET", "line 3: ## Solution 2.*declare it public"),
        (":::{dropdown} Solution\nSECRET", "line 3: It is not clear where"),
    ],
)
def test_a_page_that_cannot_be_built_safely_is_named_and_no_site_is_left(copy, content, cause):
    copy.write("more/bad.md", f"# Bad\n\n{content}\n".replace("SECRET", SECRET))
    failed, said, _ = copy.build(SOLUTIONS="no")
    assert failed and re.search(f"more/bad.*{cause}", said, re.S), said
    assert not copy.site.exists()


def test_what_a_page_carries_is_scanned_and_may_be_declared_public(copy):
    copy.write("more/bad.md", "# Bad\n\n[Look](answers.py)\n\n```{include} ../part.txt\n```\n")
    copy.write("part.txt", "Text.\n\n**Solution.** Shown.")
    failed, said, runs = copy.build(SOLUTIONS="no")
    assert failed and not runs and "part.txt, line 3" in said and "more/answers.py" in said
    copy.write(
        "_config.yml", (ROOT / "_config.yml").read_text() + said[said.index("\npublic:") :]
    )
    assert copy.build(SOLUTIONS="no")[0] == 0 and "Shown." in copy.page("more/bad.html")


def test_no_other_route_builds_a_classs_edition(copy):
    failed, said, _ = copy.call("tools/pdf.py", SOLUTIONS="no")
    assert failed and "make book SOLUTIONS=no" in said
    program = "from jupyter_book.cli.main import main; main()"
    failed, said, _ = copy.call("-c", program, "build", ".", SOLUTIONS="no")
    assert failed and "make book SOLUTIONS=no" in said and not copy.site.exists()


def test_refresh_leaves_the_pictures_of_other_notebooks(copy):
    saved = read(copy.root / "book/elm.ipynb")
    saved.cells[2].outputs[0].data["text/html"] = "<img>"
    copy.write("book/elm.ipynb", nbformat.writes(saved))
    assert copy.call("tools/refresh.py", "more/text.md")[0] == 0
    assert read(copy.root / "book/elm.ipynb").cells[2].outputs == saved.cells[2].outputs


def test_refresh_stores_nothing_of_a_sentence_that_went_false(copy):
    code = "from elmbook.display import check; check(1 > 2, 'one is more')"
    copy.add("b/lab.ipynb", new_code_cell(code))
    failed, said, _ = copy.call("tools/refresh.py", "b/lab.ipynb")
    assert failed and 'says "one is more"' in said
    assert not read(copy.root / "b/lab.ipynb").cells[-1].outputs
