"""Where webhooks may go. These are pure functions: nothing is looked up or connected to."""

from reviews.notifications.rules.webhook_addresses import PRIVATE_ADDRESS_ERROR, is_public, url_error

NOT_PUBLIC = """
0.0.0.0 0.1.2.3 10.0.0.1 100.64.0.1 127.0.0.1 127.9.9.9 169.254.1.1 172.16.0.1 192.0.0.200 192.168.1.1
198.18.0.1 203.0.113.1 224.0.0.1 240.0.0.1 255.255.255.255 :: ::1 ::127.0.0.1 ::ffff:127.0.0.1 ::ffff:a00:1
::ffff:0:a00:1 64:ff9b::a00:1 64:ff9b:1::1 2001::1 2001:db8::1 2002:7f00:1:: fc00::1 fd00::1 fe80::1
fe80::1%eth0 fec0::1 ff0e::1
""".split()
PUBLIC = "93.184.215.14 172.32.0.1 2a00:1450::1 ::ffff:93.184.215.14 64:ff9b::5db8:d70e".split()


def test_only_addresses_of_the_open_internet_are_public():
    assert list(filter(is_public, NOT_PUBLIC + PUBLIC)) == PUBLIC


def test_an_address_that_cannot_work_is_refused_whatever_the_setting():
    bad = ["", "example.com", "ftp://example.com", "https://", "https://a:b@example.com", "https://[::1"]
    bad += [
        "https://example.com:0",
        "https://example.com:99999",
        "https://a b",
        "https://a..b",
        "https://a/\nb",
    ]
    assert [url for url in bad if not url_error(url, allow_private=True)] == []


def test_private_addresses_and_plain_http_need_the_setting():
    private = ["https://localhost/", "http://127.0.0.1:9/", "https://[::ffff:10.0.0.1]/"]
    assert {url_error(url, allow_private=False) for url in private} == {PRIVATE_ADDRESS_ERROR}
    assert "https://" in url_error("http://example.com/", allow_private=False)
    assert not url_error("https://example.com:8443/a?b=c", allow_private=False)
    assert not any(url_error(url, allow_private=True) for url in private)
