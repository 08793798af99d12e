"""The HTTP port as curl and a browser meet it."""

import base64
import gzip
import json

import pytest

from tests.server import Server
from tests.transport.wire import NOTE, SERVICE, Api, fetch, metrics
from turnlog_service.transport.config import Config


def post(server, method, body, token=None, **headers):
    headers |= {"content_type": "application/json", "authorization": f"Bearer {token or server.token}"}
    return fetch(f"{server.url}/{SERVICE.full_name}/{method}", body.encode(), **headers)


def preflight(server, origin):
    return fetch(
        f"{server.url}/{SERVICE.full_name}/Submit",
        method="OPTIONS",
        origin=origin,
        access_control_request_method="POST",
        access_control_request_headers="authorization,content-type,connect-timeout-ms,x-grpc-web",
    )


@pytest.mark.parametrize("field", ["system_id", "systemId"])
def test_plain_json_works_in_either_spelling(server, field):
    answer = post(server, "CreateEncounter", json.dumps({"requestId": f"json {field}", field: "chain"}))
    assert json.loads(answer.text)["view"]["systemId"] == "chain"


@pytest.mark.parametrize(
    ("body", "cause"), [('{"commands": [{"endTurn": {"trun": 1}}]}', "trun"), ("{", "JSON")]
)
def test_a_misspelt_field_or_broken_json_is_an_error_that_names_it(server, body, cause):
    error = json.loads(post(server, "Submit", body).text)
    assert error["code"] == "invalid_argument"
    assert cause in error["message"]


@pytest.mark.parametrize(
    ("method", "sent", "wanted"),
    [
        ("ListSystems", "application/x-www-form-urlencoded", "application/json or application/proto"),
        ("WatchEvents", "application/json", "application/connect+json or application/connect+proto"),
    ],
)
def test_a_wrong_content_type_is_told_the_right_ones(server, method, sent, wanted):
    answer = fetch(f"{server.url}/{SERVICE.full_name}/{method}", b"{}", content_type=sent)
    assert (answer.status, answer.headers["accept-post"]) == (415, wanted.replace(" or", ","))
    assert wanted in json.loads(answer.text)["message"]


def test_a_wrong_http_method_is_told_to_post(server):
    answer = fetch(f"{server.url}/{SERVICE.full_name}/ListSystems", b"{}", method="PUT")
    assert answer.status == 405
    assert "Send a POST" in json.loads(answer.text)["message"]


def test_a_strangers_body_is_not_parsed(server):
    assert post(server, "Submit", "{", token="tl_made_up").status == 401


@pytest.mark.parametrize(
    ("body", "encoding", "reason", "cause"),
    [
        (bytes(10_000), "identity", b"LIMIT_EXCEEDED", "at most 5,461 bytes"),
        (gzip.compress(bytes(10_000), mtime=0), "gzip", b"LIMIT_EXCEEDED", "at most 5,461 bytes"),
        (b"\xff\xff", "identity", b"BAD_MESSAGE", "no SignInRequest"),
    ],
    ids=["too large", "too large unpacked", "no message"],
)
def test_a_body_that_cannot_be_taken_is_refused_with_a_reason(server, body, encoding, reason, cause):
    url = f"{server.url}/{SERVICE.full_name}/SignIn"
    error = json.loads(fetch(url, body, content_type="application/proto", content_encoding=encoding).text)
    assert error["code"] == "invalid_argument" and cause in error["message"]
    assert reason in base64.b64decode(error["details"][0]["value"] + "==")


def test_a_large_request_in_json_is_taken_or_refused_as_a_small_one_is(server):
    table = Api(server).create()
    heal = {"heal": {"targetIds": ["ada"] * 20_000, "amount": {"expression": "1"}}}
    body = json.dumps({"encounterId": table.id, "requestId": "many", "commands": [heal]})
    assert post(server, "Submit", body).status == 200
    assert "no SubmitRequest" in post(server, "Submit", body.replace("amount", "amuont")).text


@pytest.mark.parametrize("method", ["Sumbit", "SubmitStream"])
def test_a_method_that_the_port_lacks_is_unimplemented(server, method):
    assert json.loads(post(server, method, "{}").text)["code"] == "unimplemented"


def test_any_site_may_call_and_read_errors(server):
    allowed = preflight(server, "https://vtt.example")
    assert allowed.status == 200
    assert "authorization" in allowed.headers["access-control-allow-headers"]
    refused = post(server, "GetCaller", "{}", token="tl_made_up", origin="https://vtt.example")
    assert refused.headers["access-control-allow-origin"] == "*"
    assert "Grpc-Status-Details-Bin" in refused.headers["access-control-expose-headers"]


def test_flags_narrow_the_sites_set_the_links_and_let_a_scraper_in(tmp_path):
    env = {
        "TURNLOG_ALLOW_ORIGIN": "https://VTT.example:443/, http://other.example:30000",
        "TURNLOG_PUBLIC_URL": "https://table.example/",
        "TURNLOG_METRICS_TOKEN": "for-the-scraper",
    }
    with Server(tmp_path, env=env) as server:
        sites = ["https://vtt.example", "http://other.example:30000", "https://else.example"]
        assert [preflight(server, site).status for site in sites] == [200, 200, 400]
        assert server.announced["Open"] == "https://table.example/"
        assert json.loads(post(server, "GetCaller", "{}").text)["publicUrl"] == "https://table.example"
        manifest = json.loads(fetch(f"{server.url}/foundry/module.json").text)
        assert manifest["download"] == "https://table.example/foundry/turnlog.zip"
        assert fetch(f"{server.url}/metrics", authorization="Bearer for-the-scraper").status == 200
        assert post(server, "GetCaller", "{}", token="for-the-scraper").status == 401


def test_pages_have_a_strict_policy_and_only_owlbears_may_be_framed(server):
    page, extension = (
        fetch(f"{server.url}/"),
        fetch(f"{server.url}/owlbear/manifest.json", origin="https://o.example"),
    )
    assert (page.status, extension.status) == (200, 200)
    for response in (page, extension):
        assert response.headers["content-security-policy"].startswith("default-src 'self';")
    assert "frame-ancestors 'self'" in page.headers["content-security-policy"]
    assert "frame-ancestors" not in extension.headers["content-security-policy"]
    assert extension.headers["access-control-allow-origin"] == "*"


@pytest.mark.parametrize("path", ["/../refusal.py", "/%2e%2e/refusal.py", "/%00", "/missing"])
def test_only_the_pages_are_served(server, path):
    assert fetch(server.url + path).status == 404


def test_the_foundry_manifest_points_at_the_address_that_it_was_asked_at(server):
    asked = fetch(f"{server.url}/foundry/module.json", host="table.example", x_forwarded_proto="https")
    assert json.loads(asked.text)["manifest"] == "https://table.example/foundry/module.json"


def test_metrics_count_calls_and_name_nobody(server):
    table = Api(server).create(name="Ambush")
    ada, before = table.invite("PLAYER", "ada"), metrics(server)
    table.submit(NOTE)
    post(server, "Submit", "{}")
    grown = {name: value - before.get(name, 0) for name, value in metrics(server).items()}
    assert grown['turnlog_calls_total{method="Submit"}'] == 2
    assert grown['turnlog_errors_total{code="NOT_FOUND",method="Submit"}'] == 1
    assert grown["turnlog_revisions_total"] == grown["turnlog_commit_seconds_count"] == 1
    assert not [name for name in grown if table.id in name or "Ambush" in name]
    for headers in ({}, {"authorization": f"Bearer {ada.token}"}, {"authorization": "Bearer "}):
        assert fetch(f"{server.url}/metrics", **headers).status == 401


@pytest.mark.parametrize(
    ("host", "tls", "public_url", "grpc_address"),
    [
        ("0.0.0.0", False, "", ""),
        ("0.0.0.0", False, "http://table.example:7421", "table.example:7420"),
        ("::", True, "https://[2001:db8::1]:7421", "[2001:db8::1]:7420"),
        # Something stands in between, since the port or the scheme differs, or only this machine is let in.
        ("0.0.0.0", False, "https://table.example", ""),
        ("0.0.0.0", False, "https://table.example:7421", ""),
        ("127.0.0.1", False, "http://table.example:7421", ""),
    ],
)
def test_the_grpc_port_is_public_only_with_nothing_in_between(tmp_path, host, tls, public_url, grpc_address):
    config = Config(data=tmp_path, host=host, public_url=public_url, tls_cert=tmp_path if tls else None)
    assert config.public_grpc_address(7421, 7420) == grpc_address
