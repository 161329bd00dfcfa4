"""Teach the construction: an interactive lesson, exercises and figures. See docs/teaching.md."""

from foldproof.teach.diagrams import drkn_figure, fold_figure, save_figures, tree_figure
from foldproof.teach.exercises import write_exercises
from foldproof.teach.folding import folding_figure, save_animation
from foldproof.teach.page import Lesson, write_lesson

__all__ = [
    "Lesson", "drkn_figure", "fold_figure", "folding_figure", "save_animation", "save_figures",
    "tree_figure", "write_exercises", "write_lesson",
]  # fmt: skip
