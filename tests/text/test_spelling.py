import pytest


@pytest.mark.parametrize("typed", ["libary", "librray", "libraary", "librery"])
def test_a_rare_slip_folds_into_the_frequent_word(typed, example_texts, shown):
    words = shown([*example_texts, f"Keep the {typed} open in the evening"])[-1]
    assert "library" in words


@pytest.mark.parametrize(
    ("frequent", "rare"),
    [
        *(("form", "from"), ("bus", "bug"), ("trail", "trial"), ("shopping", "shipping")),
        *(("creates", "crates"), ("careers", "carers"), ("drivers", "divers")),
    ],
)
def test_real_neighbours_stay_apart(frequent, rare, example_texts, shown):
    crowd = [f"Online {frequent} guide {number}" for number in range(30)]
    words = shown([*example_texts, *crowd, f"Online {rare} guide"])
    assert words[-2][1] not in words[-1]


def test_a_word_in_other_company_is_no_slip(example_texts, shown):
    crowd = [f"Desert cactus garden {number}" for number in range(30)]
    crowd += [f"Dessert cake menu {number}" for number in range(30)]
    sweet, dry = "Dessret cake menu", "Cactus garden dessret"
    assert "dessert" in shown([*example_texts, *crowd, sweet])[-1]
    assert "dessret" in shown([*example_texts, *crowd, dry])[-1]


def test_a_spelling_that_several_people_use_stays(example_texts, shown):
    texts = [f"Keep the libary open until {hour}" for hour in (6, 7, 8)]
    assert "libary" in shown([*example_texts, *texts])[-1]
