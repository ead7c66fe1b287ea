import numpy as np
import pytest
from scipy import sparse

from tomarena.model.mdp import MDP

SWITCH = np.eye(2)[[[0, 1], [1, 0]]]


def test_dense_and_sparse_transitions_agree():
    dense, rows = MDP(SWITCH, np.eye(2)), MDP(sparse.coo_matrix(SWITCH.reshape(4, 2)), np.eye(2))
    assert (dense.transitions != rows.transitions).nnz == 0
    assert dense.ahead(np.array([3.0, 5.0])).tolist() == [[3, 5], [5, 3]]


def test_a_state_with_no_legal_action_is_terminal():
    mdp = MDP(SWITCH * [[[1], [7]], [[-1], [0]]], np.eye(2), legal=[[1, 0], [0, 0]])
    assert mdp.terminal.tolist() == [False, True]
    assert mdp.start.tolist() == [1, 0]
    assert mdp.transitions.nnz == 1


def test_inputs_are_copied_and_frozen():
    transitions, features = sparse.csr_array(SWITCH.reshape(4, 2)), np.eye(2)
    mdp = MDP(transitions, features)
    transitions.data[:], features[:] = 0, 0
    assert mdp.transitions.sum() == 4
    assert mdp.features.sum() == 2
    with pytest.raises(ValueError, match="read-only"):
        mdp.features[0] = 1


def test_float32_rows_are_renormalised():
    thirds = np.full((3, 1, 3), 1 / 3, np.float32)
    np.testing.assert_allclose(MDP(thirds, np.eye(3)).transitions.sum(1), 1, rtol=1e-15)


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        ({"transitions": SWITCH * [1, 0.5]}, "from state 0 under action 1 must sum to 1, not 0.5"),
        ({"transitions": 3 * SWITCH - 1}, "from state 0 under action 0 hold -1"),
        ({"transitions": sparse.csr_array(np.full((4, 2), np.nan))}, "hold nan"),
        ({"transitions": np.ones((3, 2))}, r"must be sparse \(S \* A, S\) or dense"),
        ({"features": [[0], [np.nan]]}, r"features\[1, 0\] is nan"),
        ({"features": np.ones(2)}, "features must have shape"),
        ({"discount": 1.1}, "discount must be a number from 0 to 1"),
        ({"terminal": [0, 2]}, "terminal must hold true or false"),
        ({"legal": [1, 1]}, "legal must hold true or false"),
        ({"start": [0.5, 0.6]}, "start must sum to 1"),
    ],
)
def test_bad_input_is_named(bad, message):
    with pytest.raises(ValueError, match=message):
        MDP(**{"transitions": SWITCH, "features": np.eye(2), **bad})
