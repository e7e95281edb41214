from landscapes import landscape, real, save

SUMMER, WINTER = "spring-summer", "autumn-winter"


def seasons(dataset):
    return {line["source"]: line["season"] for line in real(dataset)}


def test_dates_and_hemisphere_never_override_the_user(cli, tmp_path):
    dataset = tmp_path / "data"
    for seed, name in enumerate(["2024-02-29.png", "2024-03-01.png", "2024-08-31.png", "2024-09-01.png"]):
        save(landscape(seed, SUMMER), tmp_path / "in" / name)
    cli("import", tmp_path / "in", "-d", dataset)
    assert "by date, assuming north" in cli.run("seasons", "-d", dataset).output
    assert list(seasons(dataset).values()) == [WINTER, SUMMER, SUMMER, WINTER]
    cli("import", tmp_path / "in/2024-03-01.png", "-d", dataset, "--season", SUMMER)
    for hemisphere in (["--hemisphere", "south"], []):
        result = cli("seasons", "-d", dataset, *hemisphere)
        assert (result["given"], result["from_date"]) == (1, 3)
        assert list(seasons(dataset).values()) == [SUMMER, SUMMER, WINTER, SUMMER]


def test_undated_groups_go_by_appearance(cli, tmp_path):
    groups = {
        "green": [landscape(0, SUMMER), landscape(1, SUMMER), landscape(2, WINTER)],
        "brown": [landscape(3, WINTER)],
        "monochrome": [landscape(4, SUMMER).mean(2)],
    }
    for group, pictures in groups.items():
        for index, picture in enumerate(pictures):
            save(picture, tmp_path / group / f"{group}{index}.png")
        cli("import", tmp_path / group, "-d", tmp_path / "data", "--group", group)
    assert cli("seasons", "-d", tmp_path / "data")["from_appearance"] == 4
    assert list(seasons(tmp_path / "data").values()) == [SUMMER, SUMMER, SUMMER, WINTER, None]
