"""ImageNet weights from timm's pages on the Hugging Face hub."""

from pathlib import Path

from smoke_data.errors import SmokeDataError


def download_weights(name: str) -> Path:
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    where = f"timm/{name}", "model.safetensors"
    cached = try_to_load_from_cache(*where)
    try:
        return Path(cached if isinstance(cached, str) else hf_hub_download(*where))
    except Exception as error:  # the hub's client raises the errors of whichever HTTP library it uses
        raise SmokeDataError(
            f"Could not download the pretrained backbone. Fetch model.safetensors from https://huggingface.co/{where[0]}"
            " on another machine and pass it as --backbone-weights FILE, or train with --from-scratch."
        ) from error
