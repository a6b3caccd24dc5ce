import numpy as np
import pytest

from tests import tiny
from tutorloop.modeling.embedding import Embedder

TEXTS = ["Is it 56?", "I split the 24 pupils into four groups, and took three of them.", "我不会"]


@pytest.mark.parametrize("texts", [TEXTS[:1], TEXTS])
def test_fused_layers_give_the_states_of_berts_own_with_or_without_padding(tmp_path, texts):
    folder = str(tiny.save(tmp_path, "bert"))
    fused, plain = Embedder(folder, on_cpu=True), Embedder(folder)
    assert (bool(fused._fused), bool(plain._fused)) == (True, False)
    np.testing.assert_allclose(fused.layer_means(texts, [1, 2]), plain.layer_means(texts, [1, 2]), atol=1e-5)


@pytest.mark.parametrize("on_cpu", [True, False])
def test_texts_that_go_on_from_an_early_layer_get_the_states_that_they_would_alone(tmp_path, on_cpu):
    embedder = Embedder(str(tiny.save(tmp_path, "bert")), on_cpu=on_cpu)
    (encoding,) = embedder.encodings(TEXTS)
    encoding.means([1])
    rest = encoding.only(encoding.places != 1)
    assert rest.places.tolist() == [2, 0]
    np.testing.assert_allclose(rest.means([2]), embedder.layer_means([TEXTS[2], TEXTS[0]], [2]), atol=1e-5)
