import pytest

import lla

CORPORA = {
    "one": ["Plant trees"],
    "two": ["Plant trees", "Plant more old trees"],
    "the same": ["Plant trees"] * 30,
    "no shared word": ["Plant trees", "Fix roads", "Cheaper buses", "Open libraries"],
    "blanks": ["", "Plant trees", "n/a", "Fix the old roads"],
}


@pytest.mark.filterwarnings("error::RuntimeWarning:lla.(ranking|analysis.learn).*")
@pytest.mark.parametrize("method", ["refined", "paper"])
@pytest.mark.parametrize("texts", CORPORA.values(), ids=CORPORA)
def test_tiny_corpora_give_answers(texts, method):
    analysis, marks = lla.analyze(texts, method=method), list(range(len(texts)))
    learned = lla.learn(analysis, marks)
    assert learned.ideas["rank"][-1] == 1
    assert "learned from" in repr(learned.learning)
    assert lla.score(learned, ["Quiet streets", ""])["rank"].min() >= 1
    assert len(lla.shortlist(learned, 1)) == 1
    if len(texts) > 1:
        for outcome in (marks, [mark == marks[-1] for mark in marks]):
            evaluation = lla.evaluate(analysis, outcome)
            assert not evaluation.metrics["significant"].any()
            assert "word count here" in repr(evaluation)


@pytest.mark.parametrize("call", [lla.evaluate, lla.learn, lla.shortlist])
def test_only_an_analysis_is_accepted(call):
    with pytest.raises(lla.LlaError, match="Expected an Analysis"):
        call("ideas.csv", 1)
