import subprocess
import sys

from bearingdx.models import model_class
from bearingdx.models.index import Entry, packaged


def test_the_index_says_what_the_classes_say():
    assert len(packaged()) >= 23
    for name, found in packaged().items():
        cls = model_class(name)
        assert found == Entry(name, cls.__module__, cls.title, cls.task)


def test_a_new_file_is_found_in_any_sub_folder_and_inherits_its_task(tmp_path):
    (tmp_path / "a.py").write_text('class A(Network, name="a"):\n    task: str = "denoise"')
    for folder, name in [("more", "b"), (".ipynb_checkpoints", "c")]:
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "b.py").write_text(f'class B(a.A, name="{name}"):\n    title = "Bee"')
    assert list(packaged(tmp_path).values()) == [
        Entry("a", "bearingdx.models.a", "", "denoise"),
        Entry("b", "bearingdx.models.more.b", "Bee", "denoise"),
    ]


def test_names_and_titles_load_no_torch_and_a_class_loads_no_other_model():
    code = """
import sys
from bearingdx.models import model_class, model_names
from bearingdx.models.index import entry
assert "rcdae" in model_names() and entry("rcdae").title == "RCDAE"
assert "torch" not in sys.modules
model_class("mlp")
assert "bearingdx.models.sparrow" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", code], check=True)
