import json

import pytest
import requests
import tiny

ZEBRA = tiny.EXAMPLES / "zebra.png"


def translate(address, **settings):
    form = {"data": {"settings": json.dumps(settings)}, "files": {"sketch": ("zebra.png", ZEBRA.read_bytes())}}
    return [json.loads(line) for line in requests.put(f"{address}/api/translate", **form, timeout=120).iter_lines()]


@pytest.mark.parametrize("name", ["style_from", "reference", "start_from", "background", "redo"])
def test_no_setting_can_name_a_file(address, name):
    (event,) = translate(address, **{name: str(ZEBRA)})
    assert "the page has no setting" in event["error"] or " must be " in event["error"]


def test_other_files_hosts_and_sites_are_refused(address):
    assert requests.get(f"{address}/%2e%2e/server.py", timeout=60).status_code == 404
    assert requests.get(address, headers={"Host": "example.test"}, timeout=60).status_code == 400
    assert requests.post(f"{address}/api/translate", b"", timeout=60).status_code == 405


def test_an_upload_past_the_limit_is_refused(address, monkeypatch):
    monkeypatch.setattr("sketch2photo.ui.server.MAX_UPLOAD", 100)
    assert "save smaller copies" in translate(address)[0]["error"]


def test_a_crash_ends_only_its_own_run(address, planted, monkeypatch, caplog):
    with monkeypatch.context() as broken:
        broken.setattr(planted, "negative", None)
        assert "Its terminal says why" in translate(address)[-1]["error"]
    assert "TypeError" in caplog.text
    assert translate(address)[-1]["results"][0]["name"] == "zebra.photo.png"
