"""A terminal's screen as an SVG picture."""

from html import escape
from itertools import groupby

WIDTH, HEIGHT, MARGIN = 9, 19, 12
THEMES = {"dark": ("#14171c", "#d8dce3"), "light": ("#ffffff", "#1f2328")}
BARS = "▁▂▃▄▅▆▇█"
FONTS = "'DejaVu Sans Mono', Menlo, Consolas, 'WenQuanYi Micro Hei Mono', monospace"


def rgb(index):
    """One of xterm's colours from 16 on."""
    if index >= 232:
        levels = [8 + 10 * (index - 232)] * 3
    else:
        levels = [step and 55 + 40 * step for step in ((index - 16) // 36, (index - 16) // 6 % 6, (index - 16) % 6)]
    return "#{:02x}{:02x}{:02x}".format(*levels)


def bar(column, y, block, colour):
    """A font's own blocks would leave seams."""
    height = HEIGHT * (BARS.index(block) + 1) / 8
    place = f'x="{MARGIN + column * WIDTH}" y="{y + HEIGHT - height}" width="{WIDTH}" height="{height}"'
    return f'<rect {place} fill="{colour}" shape-rendering="crispEdges"/>'


def svg(terminal, theme="dark"):
    paper, ink = THEMES[theme]
    width, height = terminal.columns * WIDTH + 2 * MARGIN, terminal.rows * HEIGHT + 2 * MARGIN
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" font-family="{FONTS}" font-size="15">',
        f'<rect width="{width}" height="{height}" rx="8" fill="{paper}"/>',
    ]
    for row in range(terminal.rows):
        y = MARGIN + row * HEIGHT
        for (bold, _, inverse, index, _), run in groupby(enumerate(terminal.cells(row)), key=lambda each: each[1][1:]):
            cells = list(run)
            colour = ink if index is None else rgb(index)
            if inverse:
                x = MARGIN + cells[0][0] * WIDTH
                parts.append(f'<rect x="{x}" y="{y}" width="{len(cells) * WIDTH}" height="{HEIGHT}" fill="{colour}"/>')
            style = f'y="{y + 14}" fill="{paper if inverse else colour}"' + ' font-weight="bold"' * bold
            # Each word is placed by itself, so that columns line up in any font.
            for is_space, word in groupby(cells, key=lambda each: each[1].text == " "):
                letters = list(word)
                if all(cell.text and cell.text in BARS for _, cell in letters):
                    parts += [bar(column, y, cell.text, colour) for column, cell in letters]
                elif not is_space:
                    text = escape("".join(cell.text for _, cell in letters))
                    x = MARGIN + letters[0][0] * WIDTH
                    parts.append(f'<text x="{x}" textLength="{len(letters) * WIDTH}" {style}>{text}</text>')
    return "\n".join([*parts, "</svg>\n"])
