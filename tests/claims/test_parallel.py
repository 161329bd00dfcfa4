"""Sharing claims among processes changes nothing but the time."""

import pytest

import foldproof as fp

MIXED = "lemma-3-floor", "lemma-2", "eq-3-intercept", "eq-4-loss", "lecture-square"


def test_the_results_and_their_order_are_those_of_one_process():
    seen = []
    shared = fp.check(*MIXED, jobs=2, progress=lambda *counts: seen.append(counts))
    assert shared.as_dict() == fp.check(*MIXED).as_dict()
    assert tuple(result.id for result in shared) == MIXED
    assert seen == sorted(seen) and seen[-1][0] == seen[-1][1]


def test_a_brief_check_gives_the_same_verdicts_and_bounds():
    for brief, full in zip(fp.check(*MIXED, brief=True), fp.check(*MIXED), strict=True):
        assert (brief.verdict, brief.bounds) == (full.verdict, full.bounds)


def test_an_error_in_a_process_reaches_the_caller(tmp_path):
    with pytest.raises(fp.InputError, match="svmguide1"):
        fp.check("lemma-2", "table-1", "eq-24", grid={"data_dir": str(tmp_path)}, jobs=2)
