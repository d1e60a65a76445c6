"""What the practice flock says, by espeak-ng's language codes. No word contains another, but for 안녕하세요."""

_WORDS = {
    "ko": "안녕, 안녕하세요, 사랑해, 고마워, 잘 자, 밥 줘, 뽀뽀, 예쁘다, 엄마, 아빠, 여보세요, 맛있어, 까꿍, 뭐 해, "
    "이리 와, 좋아, 배고파, 누구세요, 다녀올게, 바나나, 앵무새, 놀자, 간식, "
    "미안해, 괜찮아, 일어나, 노래, 최고, 친구, 물",
    "en-us": "hello, pretty bird, good morning, cracker, peekaboo, thank you, step up, water, apple, come here, "
    "night night, love you, what's that, kiss, sunshine, breakfast, telephone, whistle, dance, cheese, "
    "window, chicken, yellow, popcorn, juice, feather, shower, quiet, bedtime, walnut",
    "es": "buenos días, gracias, lorito, comida, te quiero, adiós, guapo, manzana, ven aquí, "
    "pájaro, fuego, leche, naranja, mucho",
    "de": "guten Tag, danke, Vogel, tschüss, Küsschen, Futter, schlafen, komm her, Frühstück, Liebling, warum, Zucker",
    "fr-fr": "bonjour, merci, coucou, au revoir, bisou, ça va, perroquet, gâteau, viens ici, chanson, fromage, jardin",
    "it": "ciao, buonanotte, pappagallo, biscotto, andiamo, bravo, tesoro, mangia, finestra, cucina",
    "ru": "привет, хороший, птичка, спасибо, пока, кушать, молодец, доброе утро, солнышко, орех",
    "tr": "merhaba, günaydın, canım, nasılsın, fıstık, gel buraya, öpücük, teşekkür",
    "hi": "नमस्ते, पानी, खाना, मिट्ठू, अच्छा, धन्यवाद, चलो, दोस्त",
    "id": "selamat, terima kasih, burung, makan, sayang, pintar, cantik, tidur",
    "sw": "jambo, asante, karibu, rafiki, chakula, kwaheri, ndege, polepole",
}
VOCABULARY: list[tuple[str, str]] = [
    (language, word) for language, words in _WORDS.items() for word in words.split(", ")
]

# Near misses for a short taught word: each vowel between several kinds of consonant. Few would be taught to a bird.
_SYLLABLES = (
    "beak deem heap lean seat weed bid gym lip pin sick wit bake day fame lace paid wane "
    "bet den fell neck says web back dam fad lap ran tag bar dock fond mop rod shot "
    "bought core fall lawn pause tore boat dome foe load nose rope boom do hoop loot sued tune "
    "bud duck fun much rub sum bide dime high like pine vice bout cow foul loud noun shout"
)
SYLLABLES = _SYLLABLES.split()
