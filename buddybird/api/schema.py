from typing import Any

from drf_spectacular.contrib.knox_auth_token import KnoxTokenScheme
from drf_spectacular.openapi import AutoSchema
from rest_framework import serializers


class BearerScheme(KnoxTokenScheme):  # type: ignore[no-untyped-call]
    target_class = "buddybird.api.access.BearerAuthentication"
    name = "bearer"


class ProblemSerializer(serializers.Serializer):
    code = serializers.CharField()
    message = serializers.CharField()


class ErrorSerializer(ProblemSerializer):
    def get_fields(self) -> dict[str, serializers.Field]:
        # Added here because `fields` is an attribute of every serializer.
        by_field = serializers.DictField(child=ProblemSerializer(many=True), required=False)
        return super().get_fields() | {"fields": by_field}


class SchemaWithErrors(AutoSchema):
    def _get_response_bodies(self, direction: Any = "response") -> Any:
        error = self.resolve_serializer(ErrorSerializer(), direction).ref
        content = {"application/json": {"schema": error}}
        return super()._get_response_bodies(direction) | {
            "4XX": {"description": "Refused; `code` says why.", "content": content},
            "5XX": {"description": "A passing fault; try again.", "content": content},
        }


def suit_generators(result: dict[str, Any], **_: Any) -> dict[str, Any]:
    """A postprocessing hook, for what generators of clients take wrongly or not at all."""
    for operation in (operation for methods in result["paths"].values() for operation in methods.values()):
        if body := operation.get("requestBody"):
            body["required"] = True  # An optional one makes some versions write a module that cannot be imported.
            if "application/json" not in body["content"]:
                name = body["content"]["multipart/form-data"]["schema"]["$ref"].rpartition("/")[2]
                for field in result["components"]["schemas"][name]["properties"].values():
                    field.pop("nullable", None)  # A form has no null: it would be sent as "None".
        for response in operation["responses"].values():
            content = response.get("content", {})
            if files := [each for each in content.values() if each["schema"].get("format") == "binary"]:
                content["application/octet-stream"] = files[0]  # The only type that they take for a file.
    return result
