"""The parrots that are most often kept as talkers. Any other species is free text."""

from django.utils.translation import get_language

from buddybird.common.spelling import word_key

# Code: (English, Korean, scientific name)
SPECIES = {
    "african_grey": ("African grey", "회색앵무", "Psittacus erithacus"),
    "alexandrine": ("Alexandrine parakeet", "대본청앵무", "Psittacula eupatria"),
    "amazon": ("Amazon parrot", "아마존앵무", "Amazona"),
    "budgerigar": ("Budgerigar", "사랑앵무", "Melopsittacus undulatus"),
    "caique": ("Caique", "카이큐", "Pionites"),
    "cockatiel": ("Cockatiel", "왕관앵무", "Nymphicus hollandicus"),
    "cockatoo": ("Cockatoo", "유황앵무", "Cacatua"),
    "conure": ("Conure", "코뉴어", "Pyrrhura, Aratinga"),
    "eclectus": ("Eclectus parrot", "뉴기니아앵무", "Eclectus"),
    "galah": ("Galah", "갈라코카투", "Eolophus roseicapilla"),
    "kakariki": ("Kakariki", "카카리키", "Cyanoramphus"),
    "lineolated": ("Lineolated parakeet", "사자나미", "Bolborhynchus lineola"),
    "lorikeet": ("Lorikeet", "오색앵무", "Trichoglossus"),
    "lovebird": ("Lovebird", "모란앵무", "Agapornis"),
    "macaw": ("Macaw", "금강앵무", "Ara, Anodorhynchus"),
    "parrotlet": ("Parrotlet", "유리앵무", "Forpus"),
    "pionus": ("Pionus parrot", "피오너스", "Pionus"),
    "quaker": ("Quaker parrot", "퀘이커앵무", "Myiopsitta monachus"),
    "ringneck": ("Indian ringneck", "목도리앵무", "Psittacula krameri"),
    "senegal": ("Senegal parrot", "세네갈앵무", "Poicephalus senegalus"),
}
_CODES = {word_key(name): code for code, names in SPECIES.items() for name in (code, *names[:2])}


def listed_species(text: str) -> str:
    """The code, if `text` names a listed species in either language; otherwise the text itself."""
    return _CODES.get(word_key(text), text)


def species_name(species: str) -> str:
    """In the active language."""
    return SPECIES[species][get_language() == "ko"] if species in SPECIES else species
