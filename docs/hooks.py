"""MkDocs hooks that let the same Markdown be read in the repository and as a site.

The README becomes the home page. A file or folder outside docs/ that a page links to becomes a
page under source/. A link to something that does not exist is left for MkDocs to report.
"""

import os
import re
from pathlib import Path

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files
from mkdocs.structure.pages import Page

DOCS = Path(__file__).resolve().parent
ROOT = DOCS.parent
README = ROOT / "README.md"
# Code is matched first and left alone, since a C++ lambda, [&](int i), looks like a link.
CODE_OR_LINK = re.compile(r"^ *```.*?^ *```|`[^`\n]*`|\]\((?P<path>[^)#:\s]+)(?=[)#])", re.M | re.S)


def site_path(target: Path) -> Path:
    """Where a file of the repository stands among the pages."""
    if target == README:
        return DOCS / "index.md"
    if target.is_relative_to(DOCS) or not (target.is_relative_to(ROOT) and target.exists()):
        return target
    return DOCS / "source" / f"{target.relative_to(ROOT)}.md"


def origin(page: File) -> Path:
    return README if page.src_uri == "index.md" else DOCS / page.src_uri


def linked_files(page: Path) -> set[Path]:
    links = (match["path"] for match in CODE_OR_LINK.finditer(page.read_text()))
    return {(page.parent / link).resolve() for link in links if link}


def source_page(path: Path) -> str:
    """Shows a file's text, or the names in a folder."""
    if path.is_dir():
        language, text = "text", "\n".join(sorted(each.name for each in path.iterdir()))
    else:
        language, text = path.suffix[1:], path.read_text()
    title = path.relative_to(ROOT)
    return f"---\nsearch:\n  exclude: true\n---\n# {title}\n\n````{language}\n{text}\n````\n"


def on_files(files: Files, config: MkDocsConfig) -> Files:
    files.append(File.generated(config, "index.md", abs_src_path=str(README)))
    targets = {path for page in files.documentation_pages() for path in linked_files(origin(page))}
    for target in sorted(targets - {README}):
        if (path := site_path(target)) != target:
            uri = path.relative_to(DOCS).as_posix()
            files.append(File.generated(config, uri, content=source_page(target)))
    return files


def on_page_markdown(markdown: str, page: Page, **_: object) -> str:
    def relink(match: re.Match[str]) -> str:
        if not match["path"]:
            return match[0]
        target = site_path((origin(page.file).parent / match["path"]).resolve())
        return "](" + os.path.relpath(target, (DOCS / page.file.src_uri).parent)

    is_source = page.file.src_uri.startswith("source/")
    return markdown if is_source else CODE_OR_LINK.sub(relink, markdown)
