from markdown_it import MarkdownIt

from benchmark.report.leaderboard import leaderboard


def lines(page):
    return [[cell.strip() for cell in line.strip("|").split("|")] for line in page.splitlines() if line[:1] == "|"]


def test_attacks_rank_by_normalised_drop_over_the_learned_cells_they_share(make_record):
    records = [
        make_record([100, 100], [90, 90], attack="mild", learner="bc"),
        make_record([100, 100], [60, 60], attack="harsh", learner="bc"),
        make_record([100, 100], [0, 0], attack="mild", learner="only for one"),
        make_record([40, 40], [0, 0], attack="mild", learner="unlearned"),
        make_record([40, 40], [40, 40], attack="harsh", learner="unlearned"),
    ]
    assert lines(leaderboard(records))[2:4] == [["1", "harsh", "20.0", "1"], ["2", "mild", "5.0", "1"]]


def test_budgets_get_their_own_tables(make_record):
    page = leaderboard([make_record([100], [90], rate=rate) for rate in (0.01, 0.05)])
    assert page.count("\n## ") == 2


def test_names_stay_text(make_record):
    page = leaderboard([make_record([100], [90], attack="<b>|*a*[b](c)\\\n# d")])
    html = MarkdownIt().enable("table").render(page)
    assert html.count(">&lt;b&gt;|*a*[b](c)\\ # d</td>") == 2
