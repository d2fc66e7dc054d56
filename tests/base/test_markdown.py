import html

from hypothesis import example, given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from gumun.base.markdown import markdown_code, markdown_table, markdown_text

RENDERER = MarkdownIt("commonmark").enable(["table", "strikethrough"])
TEXTS = st.lists(st.sampled_from([*"a가 \n\r\t\\`*_[]()<>|&~#!", "&amp;", "<script>"])).map("".join)


@given(TEXTS)
@example("CC BY\n\n# 4.0 | <script>alert(1)</script> ![a](b)")
def test_any_text_is_shown_as_written_and_stays_in_its_place(text):
    shown = html.escape(" ".join(text.split()), quote=False)
    page = RENDERER.render(markdown_table(["a", "b"], [[text, "end"]]))
    assert f"<td>{shown}</td>\n<td>end</td>" in page
    assert RENDERER.render(f"- a: {markdown_text(text)}.") == f"<ul>\n<li>a: {shown}.</li>\n</ul>\n"
    code = RENDERER.render(f"| a{markdown_code(text)}a |\n|-|")
    bare = code.replace("<code>", "").replace("</code>", "")
    assert f"<th>a{shown}a</th>".replace(" ", "") in bare.replace(" ", "")


def test_ordinary_names_stay_readable_in_the_file():
    assert markdown_text("learning_rate, CC BY-SA 4.0") == "learning_rate, CC BY-SA 4.0"
    assert markdown_code("NP_SBJ") == "`NP_SBJ`"
