import numpy as np
from skimage.color import rgb2lab, rgb2xyz

from fairform.core.protocol.colormap import cp_colors, to_linear


def test_suction_is_blue_ambient_white_and_stagnation_red():
    suction, ambient, stagnation = cp_colors(np.array([-1.0, 0, 1]))
    assert (suction[:3].argmax(), stagnation[:3].argmax()) == (2, 0)
    np.testing.assert_array_equal(ambient, 1)


def test_both_signs_darken_steadily_and_alike():
    cp = np.linspace(0, 1, 21)
    pressed, sucked = (rgb2lab(cp_colors(sign * cp)[:, :3])[:, 0] for sign in (1, -1))
    assert (np.diff(pressed) < 0).all()
    np.testing.assert_allclose(pressed, sucked, atol=1.5)


def test_the_limit_scales_the_map_and_values_beyond_it_take_the_end_colours():
    np.testing.assert_allclose(cp_colors(np.array([-9, 0.1, 9]), 0.5), cp_colors(np.array([-1, 0.2, 1])))


def test_a_linear_grey_is_its_luminance():
    greys = np.linspace(0, 1, 50)[:, None].repeat(3, 1)
    np.testing.assert_allclose(to_linear(greys)[:, 0], rgb2xyz(greys)[:, 1], atol=1e-6)
