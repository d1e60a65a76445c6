from buddybird.households.models import Clip, LearningEvent, User
from buddybird.ops.demo import create_demo_account, load_demo
from buddybird.ops.demo_month import live_a_month


def test_the_demo_lives_a_month_once(live, client_for):
    create_demo_account()
    load_demo()
    live_a_month(live)
    count = Clip.objects.count()
    live_a_month(live)

    api = client_for(User.objects.get())
    progress = api.get("/api/v1/progress/").json()
    assert {row["word_text"]: row["state"] for row in progress["words"]}["pretty bird"] == "learned"
    assert all(day["practice"] and day["seconds_listened"] and day["parrot_sounds"] for day in progress["periods"][:-1])
    assert len(progress["first_words"]) >= 2
    assert api.get("/api/v1/matches/?favourite=true").json()["results"]
    assert api.get("/api/v1/questions/").json()["results"]
    assert Clip.objects.filter(simulated=True).count() == Clip.objects.count() == count
    assert not LearningEvent.objects.filter(news=True).exists()
