"""A MkDocs hook that fills the reference pages from the package, so that they cannot go stale."""

import cuefit
from cuefit.cli import build_app


def top_level():
    names = sorted(cuefit.__all__, key=lambda name: name[0].isupper())
    return "\n\n".join(f"::: {getattr(cuefit, name).__module__}.{name}" for name in names)


def commands():
    return build_app().generate_docs(heading_level=2, flatten_commands=True)


def on_page_markdown(markdown, **_):
    for fill in (top_level, commands):
        if (mark := f"<!-- {fill.__name__} -->") in markdown:
            markdown = markdown.replace(mark, fill())
    return markdown
