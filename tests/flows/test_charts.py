from gumun.flows.report.charts import lay_out


def test_a_line_is_cut_at_each_break_even_where_the_axis_has_no_label():
    labels = [f"release-{number}" for number in range(20)]
    series = {"all": [(x, x % 3) for x in range(20)], "late": [(x, 1) for x in range(13, 20)]}
    chart = lay_out("score", series, labels, breaks=[4, 13])
    assert not {"release-4", "release-13"} & {label for _, label in chart.x_ticks}
    lengths = {name: list(map(len, chart.stretches(line))) for name, line in chart.lines.items()}
    assert lengths == {"all": [4, 9, 7], "late": [7]}
