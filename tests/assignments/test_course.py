"""The contract that every assignment meets, and values that were worked out by hand."""

import re

import numpy as np
import pytest
from helpers import NAMES, ROOT, grader, stub

from grader.instructor.building.blueprint import Blueprint
from grader.instructor.course.solution import as_module, make_stub
from grader.kinds.function import call_with
from grader.spec import Backward

A = np.array
LISTED = {
    "softmax_ce": "no_mean mean_over_all_rows no_onehot no_max_shift global_max log_of_probability",
    "layernorm": "frozen_statistics no_mean_term no_variance_term gamma_forgotten "
    "gamma_outside_sums batch_axis eps_dropped bessel",
    "batchnorm": "bessel no_mean_term no_variance_term frozen_statistics gamma_forgotten "
    "feature_axis eps_dropped momentum_swapped",
    "attention": "diagonal_softmax no_scale scale_from_values mask_ignored no_max_shift "
    "divided_by_batch missing_transpose one_path heads_interleaved",
    "adam": "no_bias_correction first_moment_only counter_off_by_one no_power_of_t "
    "eps_inside_root corrected_moments_stored",
    "adamw": "l2_instead_of_decoupled decoupled_instead_of_l2 decay_without_lr decay_sign "
    "no_decay no_bias_correction eps_inside_root",
    "he_init": "variance_as_std no_factor_two xavier fans_swapped kernel_ignored uniform_bound "
    "linear_default",
    "mlp": "repeated_indices_lost bessel no_variance_term no_mean tanh_derivative bias_averaged "
    "gradients_swapped",
}


def load(name):
    return as_module((ROOT / "solutions" / f"{name}.py").read_text())


def close(found, expected, tolerance=1e-4):
    np.testing.assert_allclose(np.squeeze(found), expected, atol=tolerance, rtol=0)


@pytest.mark.slow
@pytest.mark.parametrize("name", NAMES)
def test_verify_proves_it(name):
    printed = grader("verify", name, "--secrets", "3", "--jobs", "1")
    assert f"{name} is verified" in printed
    assert int(re.search(r"Mutants: (\d+)", printed)[1]) > 50
    assert "agrees" in printed


@pytest.mark.parametrize("name", NAMES)
def test_stub_is_fresh(name):
    message = "Run: grader release student_template --stubs-only"
    assert stub(name) == make_stub((ROOT / "solutions" / f"{name}.py").read_text()), message


@pytest.mark.parametrize("name", NAMES)
def test_handout_hints_and_mistakes_are_complete(name, kit):
    suite, handout = kit.public(name), (ROOT / "assignments" / name / "handout.md").read_text()
    for exercise in suite.exercises:
        assert exercise.name in handout or exercise.name.startswith("repair_")
        assert len(exercise.hints) == 3
    assert set(LISTED.get(name, "").split()) <= set(suite.messages)
    assert f"`{name}`" in (ROOT / "docs" / "course.md").read_text()
    assert kit.course.functions(name) == suite.functions


def test_optimiser_worked_values():
    settings = (0.01, 0.9, 0.999, 1e-8)
    close(load("adamw").adamw_step(A([2.0]), A([0.1]), {}, *settings, 0.01)[0], 1.989800001, 1e-10)
    close(load("adamw").adam_l2_step(A([2.0]), A([0.1]), {}, *settings, 0.01)[0], 1.99, 1e-8)
    param, state = load("adam").adam_step(A([1.0]), A([0.1]), {}, *settings)
    close(load("adam").adam_step(param, A([-0.1]), state, *settings)[0], 0.9905263, 1e-7)

    module = load("optimizers")
    close(module.step_sizes(A([1.0, 10]), np.diag([1.0, 10])), [0.1009, 0.2])
    close(module.newton_schulz(np.diag([3.0, 4]), 5), np.diag([0.7229, 1.1192]))
    for step, sizes in (
        (module.momentum_step, [1, 1.9, 2.71]),
        (module.nesterov_step, [1.9, 2.71, 3.439]),
    ):
        state = {}
        for size in sizes:
            moved, state = step(0.0, 1.0, state, 1.0, 0.9)
            close(moved, -size)


def test_steps_grow_as_kappa_and_as_its_root_with_momentum():
    def steps(kappa, lr, mu):
        x, state = np.ones(2), {}
        for count in range(10**5):
            x, state = step(x, x * [1, kappa], state, lr, mu)
            if np.abs(x).max() < 1e-8:
                return count

    step = load("optimizers").momentum_step
    plain = [steps(k, 2 / (1 + k), 0) for k in (25, 400)]
    tuned = [steps(k, 4 / (1 + k**0.5) ** 2, (1 - 2 / (1 + k**0.5)) ** 2) for k in (25, 400)]
    assert plain[1] / plain[0] == pytest.approx(16, rel=0.1)
    assert tuned[1] / tuned[0] == pytest.approx(4, rel=0.15)


def test_other_worked_values():
    close(
        load("attention").softmax_backward(A([1.0, 0, 0]), A([0.5, 0.3, 0.2])), [0.25, -0.15, -0.1]
    )
    he = load("he_init")
    shapes = [((100, 50), "fan_in", 0), ((100, 50), "fan_out", 1), ((8, 2, 4, 4), "fan_in", 0)]
    close(
        [*(he.he_std(*case) for case in shapes), he.residual_std(0.02, 8)], [0.2, 0.1, 0.25, 0.005]
    )
    close(
        load("embeddings").embedding_backward(A([[1], [10], [100]]), A([2, 0, 2]), 3, 0),
        [0, 0, 101],
    )
    close(load("contrastive").l2_normalise_backward(A([1.0, 0]), A([3.0, 4])), [0.128, -0.096])
    close(
        load("transformer_block").gelu_backward(np.ones(3), A([-1.0, 0, 1])), [-0.0833, 0.5, 1.0833]
    )

    recipe = load("training_recipe")
    close(recipe.clip_by_global_norm(iter([A(3.0), A(4.0)]), 1.0)[0], [0.6, 0.8])
    close(
        [recipe.cosine_schedule(s, 1, 0, 2, 6) for s in range(8)],
        [0.5, 1, 1, 0.854, 0.5, 0.146, 0, 0],
        1e-3,
    )
    close([recipe.wsd_schedule(s, 1, 0, 2, 6, 2) for s in range(8)], [0.5, 1, 1, 1, 1, 0.5, 0, 0])
    assert recipe.training_bytes([(1000, 1000)], "adam", 4) == 16_000_000
    for config in recipe.SICK.values():
        assert not recipe.run(config)[1][-20:].max() < 2 * config["noise"] ** 2


def test_pre_ln_stream_grows_and_its_gradients_shrink_as_the_root_of_depth(kit):
    block, rng = load("transformer_block"), np.random.default_rng(0)
    make = kit.public("transformer_block").support.block_params
    layers, streams = [make(rng, 48, 96) for _ in range(64)], [rng.normal(size=(2, 4, 48))]
    for params in layers:
        streams.append(block.pre_ln_block(streams[-1], params))
    assert streams[64].std() / streams[16].std() == pytest.approx(2, rel=0.25)
    dy = rng.normal(size=(2, 4, 48))
    added = [
        np.linalg.norm(block.pre_ln_backward(dy, streams[n], layers[0])["x"] - dy) for n in (16, 64)
    ]
    assert added[0] / added[1] == pytest.approx(2, rel=0.35)


@pytest.mark.slow
@pytest.mark.parametrize(
    "name", ["softmax_ce", "layernorm", "batchnorm", "attention", "embeddings", "contrastive"]
)
def test_solutions_pass_torch_gradcheck(name, kit):
    import torch  # here, since every run would pay for it

    blueprint = Blueprint(kit.course, name)
    pairs = zip(blueprint.assignment.exercises, kit.public(name).exercises, strict=True)
    backward = [(spec, e.cases[0]) for spec, e in pairs if isinstance(spec, Backward)]
    assert backward
    for spec, case in backward:
        sources = [output[1:] for output in spec.weights]
        function = as_autograd_function(spec, case, sources, getattr(load(name), spec.name))
        leaves = [torch.tensor(case.inputs[source], requires_grad=True) for source in sources]
        assert torch.autograd.gradcheck(function, leaves)


def as_autograd_function(spec, case, sources, answer):
    import torch

    class ByHand(torch.autograd.Function):
        @staticmethod
        def forward(context, *tensors):
            arrays = {n: t.detach().numpy().copy() for n, t in zip(sources, tensors, strict=True)}
            context.inputs = case.inputs | arrays
            return torch.tensor(call_with(spec.forward, context.inputs))

        @staticmethod
        def backward(context, upstream):
            inputs = context.inputs | {spec.upstreams[0]: upstream.numpy()}
            grads = answer(*(inputs[name] for name in case.arguments))
            scale = 1 if upstream.ndim else upstream
            return tuple(scale * torch.tensor(g) for g in (grads if len(sources) > 1 else [grads]))

    return ByHand.apply
