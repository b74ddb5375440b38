import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats
from scipy.special import expit
from sklearn.preprocessing import MinMaxScaler, StandardScaler

from elmbook import RBM, ELMRegressor

pytestmark = pytest.mark.filterwarnings("ignore::elmbook.RankWarning")


@pytest.mark.parametrize(
    ("init", "law"),
    [
        ("normal", stats.norm(0, 3)),
        ("uniform", stats.uniform(-3, 6)),
        ("student_t", stats.t(3, 0, 3)),
    ],
)
def test_weights_and_biases_follow_their_law(smooth, init, law):
    model = ELMRegressor(2000, init=init, scale=3, random_state=0).fit(*smooth)
    for draws in model.hidden_layers_.layers[0]:
        assert stats.kstest(draws.ravel(), law.cdf).pvalue > 1e-3


@pytest.mark.parametrize(
    ("activation", "g"),
    [("sigmoid", expit), ("tanh", np.tanh), ("relu", lambda G: G * (G > 0)), (np.cos, np.cos)],
)
@pytest.mark.parametrize(
    ("scaling", "scaler"), [("minmax", MinMaxScaler()), ("standard", StandardScaler())]
)
def test_given_weights_with_a_direct_link(smooth, rng, activation, g, scaling, scaler):
    (X, y), W, b = smooth, rng.normal(size=(4, 6)), rng.normal(size=6)
    model = ELMRegressor(
        init=(W, b), activation=activation, input_scaling=scaling, direct_link=True
    ).fit(X, y)
    scaled = scaler.fit(X).transform(3 * X)
    assert_allclose(model.hidden_matrix(3 * X), np.c_[g(scaled @ W + b), scaled], atol=1e-12)


def test_stacked_rbms_each_train_on_the_last_output(smooth):
    X, y = smooth
    rbm = RBM(n_epochs=2, random_state=3)
    model = ELMRegressor((7, 5), init=rbm, input_scaling=None).fit(X, y)
    first = RBM(7, n_epochs=2, random_state=3).fit_transform(X)
    assert_allclose(
        model.hidden_matrix(X), RBM(5, n_epochs=2, random_state=3).fit_transform(first)
    )
    assert not hasattr(rbm, "weights_")


def test_a_wider_layer_extends_a_narrower_one(smooth):
    narrow, wide = (ELMRegressor.paper(m, random_state=0).fit(*smooth) for m in (5, 9))
    assert_allclose(wide.hidden_matrix(smooth[0])[:, :5], narrow.hidden_matrix(smooth[0]))


@pytest.mark.parametrize("n_hidden", [50, (30, 50)])
def test_every_anchored_unit_turns_at_a_training_row(smooth, n_hidden):
    X, y = smooth
    X = np.c_[X + 1000, np.ones(len(X))]
    H = ELMRegressor(n_hidden, input_scaling=None, random_state=0).fit(X, y).hidden_matrix(X)
    H = H[:, :50]
    assert np.abs(H - 0.5).min(axis=0).max() < 1e-9
    assert H.std(axis=0).min() > 0


def test_anchored_weights_have_the_documented_size(rng):
    X = rng.normal(size=(300, 25))
    W = ELMRegressor(2000, random_state=0).fit(X, X[:, 0]).hidden_layers_.layers[0][0]
    assert W.std() == pytest.approx(1.5 / 5, rel=0.05)


def test_huge_pre_activations_give_0_and_1_in_silence():
    model = ELMRegressor(init=([[1000.0]], [0.0]), input_scaling=None, alpha=0)
    with np.errstate(all="raise"):
        H = model.fit([[-1], [1], [-1], [1]], [0, 1, 0, 1]).hidden_matrix([[-1], [1]])
    assert_array_equal(H, [[0], [1]])


@pytest.mark.parametrize("scaling", ["robust", "minmax", "standard"])
def test_a_column_that_never_varied_cannot_spoil_a_prediction(smooth, scaling):
    X, y = smooth
    model = ELMRegressor(30, input_scaling=scaling).fit(np.c_[X, np.full(len(X), 0.1)], y)
    usual, odd = (model.predict(np.c_[X, np.full(len(X), value)]) for value in (0.1, 500))
    assert_allclose(odd, usual)


def test_a_function_draws_each_layer_from_the_scaled_inputs(smooth):
    def mine(X, m, rng):
        seen.append((X.shape, X.min() >= 0))
        return rng.normal(size=(X.shape[1], m)), np.ones(m)

    seen = []
    model = ELMRegressor.paper((6, 3), init=mine, scale=2, random_state=0).fit(*smooth)
    W, b = model.hidden_layers_.layers[0]
    assert seen == [((240, 4), True), ((240, 6), True)] and (b == 2).all()
    assert_array_equal(W, 2 * np.random.default_rng(0).normal(size=(4, 6)))
    for wrong in (lambda X, m, rng: X), (lambda X, m, rng: (np.ones((9, m)), np.ones(m))):
        with pytest.raises(ValueError, match="init"):
            ELMRegressor(5, init=wrong).fit(*smooth)
