def test_an_unknown_host_is_logged_in_one_line_that_names_the_remedy(client, caplog):
    response = client.get("/", headers={"Host": "chat.example"})
    (record,) = [record for record in caplog.records if record.name != "django.request"]
    assert (response.status_code, response.text, record.exc_info) == (400, record.getMessage(), None)
    assert "'chat.example'" in response.text
    assert "CHATAPP_PUBLIC_URL" in response.text
