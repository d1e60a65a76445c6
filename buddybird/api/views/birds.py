from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers, viewsets
from rest_framework.request import Request
from rest_framework.response import Response

from buddybird.accounts.erasure import erase_bird
from buddybird.api.access import household_of
from buddybird.api.views.auth import PublicView
from buddybird.api.views.base import HouseholdViewSet
from buddybird.households.birds import add_bird, change_bird
from buddybird.households.models import Bird
from buddybird.households.species import SPECIES, listed_species, species_name


class BirdSerializer(serializers.ModelSerializer):
    species_name = serializers.SerializerMethodField(help_text="In the request's language, if the species is listed.")

    class Meta:
        model = Bird
        fields = ["id", "name", "species", "species_name", "created_at"]
        extra_kwargs = {"species": {"help_text": "A code from `species/`, or free text."}}

    def validate_species(self, species: str) -> str:
        return listed_species(species)

    def get_species_name(self, bird: Bird) -> str:
        return species_name(bird.species)


class BirdViewSet(viewsets.ModelViewSet, HouseholdViewSet):
    """Your birds. Deleting one deletes its clips."""

    http_method_names = ["get", "post", "patch", "delete", "head", "options"]
    queryset = Bird.objects.all()
    serializer_class = BirdSerializer

    def perform_create(self, serializer: serializers.BaseSerializer) -> None:
        serializer.instance = add_bird(household=household_of(self.request), **serializer.validated_data)

    def perform_update(self, serializer: Any) -> None:
        change_bird(bird=serializer.instance, **serializer.validated_data)

    def perform_destroy(self, instance: Any) -> None:
        erase_bird(instance)


class SpeciesSerializer(serializers.Serializer):
    code = serializers.CharField()
    name = serializers.CharField(help_text="In the request's language.")
    english = serializers.CharField()
    korean = serializers.CharField()
    scientific = serializers.CharField()


class SpeciesListSerializer(serializers.Serializer):
    results = SpeciesSerializer(many=True)


class SpeciesView(PublicView):
    @extend_schema(responses=SpeciesListSerializer)
    def get(self, request: Request) -> Response:
        """The species to choose from."""
        species = [
            {"code": code, "name": species_name(code), "english": english, "korean": korean, "scientific": scientific}
            for code, (english, korean, scientific) in SPECIES.items()
        ]
        return Response({"results": sorted(species, key=lambda row: row["name"])})
