from topic_core import progress


def work():
    progress.note("[/red] \x1b[2J\nnext")
    progress.note("approximate", always=True)
    with progress.bar("Counting", 5) as advance:
        advance(5)


def test_only_notes_for_everyone_show_by_default(capsys):
    work()
    assert capsys.readouterr() == ("", "approximate\n")


def test_reporting_goes_to_standard_error_as_plain_text(capsys):
    with progress.reporting(), progress.reporting(False):
        work()
    out, err = capsys.readouterr()
    assert not out
    assert err.splitlines()[0] == r"[/red] \x1b[2J\nnext"
    assert "Counting" in err
    assert "5/5" in err


def test_silence_wins(capsys):
    with progress.silence(), progress.reporting():
        work()
    assert capsys.readouterr() == ("", "")
