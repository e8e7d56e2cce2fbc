import runpy

import penlight as pl


def test_it_learns_and_its_archive_restores_the_model(root, needs, tmp_path, capsys):
    needs("sklearn")
    runpy.run_path(root / "examples" / "digits_javacpp.py")["main"](tmp_path / "net.safetensors")
    assert float(capsys.readouterr().out.split()[-1]) >= 0.95
    assert pl.load(tmp_path / "net.safetensors")["fc1.weight"].shape == (128, 64)
