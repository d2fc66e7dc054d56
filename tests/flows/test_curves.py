from gumun.flows.system.metrics import read_curve, start_curves


def test_curves_start_afresh_in_dvclive_s_layout(tmp_path):
    start_curves(tmp_path)(9, {"loss": 9, "gone": 9})
    log = start_curves(tmp_path)
    log(1, {"loss": 2.5, "held_out/loss": 1e-05})
    log(2, {"loss": 2})
    files = {str(f.relative_to(tmp_path)): f.read_text() for f in tmp_path.rglob("*.*")}
    assert files == {
        "plots/metrics/loss.tsv": "step\tloss\n1\t2.5\n2\t2\n",
        "plots/metrics/held_out/loss.tsv": "step\tloss\n1\t1e-05\n",
    }
    assert read_curve(tmp_path, "loss") == [(1, 2.5), (2, 2)]
    assert read_curve(tmp_path, "gone") == []
