"""Things that people teach parrots. Every voice is tested on them, so none is trained on them."""

_PHRASES = {
    "en": "hello, goodbye, apple, banana, water, cracker, peanut, chicken, kitty, yummy, tickle,"
    " sunshine, pretty bird, good morning, good night, I love you, step up, come here,"
    " give me a kiss, what are you doing, see you later, time for bed, who is there, be quiet",
    "ko": "안녕, 안녕하세요, 사랑해, 고마워, 바나나, 사과, 엄마, 아빠, 배고파, 맛있다, 예쁘다, 미안해,"
    " 잘 자, 좋은 아침, 이리 와, 밥 먹자, 뭐 하고 있어, 다녀오세요, 보고 싶어, 같이 놀자",
    "es": "hola, adiós, manzana, plátano, agua, galleta, guapo, cariño, abuela, comida, buenos días,"
    " buenas noches, te quiero, ven aquí, dame un beso, hasta luego, qué haces, tengo hambre,"
    " pájaro bonito, a dormir",
    "fr": "bonjour, bonsoir, salut, banane, maman, chocolat, bravo, fromage, voilà, attention,"
    " bonne nuit, je t'aime, viens ici, à bientôt, comment ça va, j'ai faim, bon appétit,"
    " qui est là, c'est bon, tu es beau",
    "it": "ciao, buongiorno, buonasera, banana, acqua, biscotto, mamma, amore, bravo, pappagallo,"
    " ti amo, vieni qui, dammi un bacio, come stai, ho fame, a domani, che bello, buon appetito,"
    " cosa fai, andiamo a casa",
    "ru": "привет, пока, яблоко, банан, вода, мама, птичка, молодец, хороший, красавец, доброе утро,"
    " спокойной ночи, я тебя люблю, иди сюда, как дела, кто там, хочу кушать, давай играть,"
    " что ты делаешь, пора спать",
}
PHRASES = {language: phrases.split(", ") for language, phrases in _PHRASES.items()}
