"""The providers that are embedded, and the releases that each is read from."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Major:
    """One major version of a provider, which becomes one file."""

    provider: str
    release: str
    # Earlier releases of the same major, oldest first. They tell when a name came or went.
    earlier: tuple[str, ...] = ()
    namespace: str = "hashicorp"

    @property
    def name(self) -> str:
        return f"{self.provider}-{self.release.split('.')[0]}"

    @property
    def source(self) -> str:
        return f"{self.namespace}/{self.provider}"

    @property
    def is_built_in(self) -> bool:
        return self.provider == "terraform"


MAJORS = (
    Major("aws", "6.46.0", ("6.0.0", "6.10.0", "6.20.0", "6.30.0")),
    Major("aws", "5.100.0", ("5.16.0", "5.31.0", "5.46.0", "5.62.0", "5.76.0", "5.90.0")),
    Major("aws", "4.67.0", ("4.0.0", "4.23.0", "4.40.0", "4.55.0")),
    Major("azurerm", "4.74.0", ("4.59.0",)),
    Major("azurerm", "3.62.1", ("3.0.1", "3.28.0")),
    Major("google", "7.33.0", ("7.0.0", "7.16.0")),
    Major("google", "6.49.2", ("6.0.1", "6.25.0")),
    Major("google", "5.42.0", ("5.0.0", "5.21.0")),
    Major("kubernetes", "3.1.0", ("3.0.0",)),
    Major("kubernetes", "2.38.0", ("2.0.1", "2.20.0")),
    Major("helm", "3.1.2", ("3.0.0",)),
    Major("helm", "2.17.0", ("2.0.1", "2.9.0")),
    Major("random", "3.9.0", ("3.0.0", "3.5.1")),
    Major("null", "3.3.0", ("3.0.0",)),
    Major("local", "2.9.0", ("2.0.0",)),
    Major("tls", "4.3.0", ("4.0.4",)),
    Major("time", "0.14.0", ("0.4.0",)),
    Major("archive", "2.8.0", ("2.0.0",)),
    Major("external", "2.4.0", ("2.0.0",)),
    Major("http", "3.6.0", ("3.2.0",)),
    Major("cloudinit", "2.4.0", ("2.3.2",)),
    Major("template", "2.2.0"),
    Major("dns", "3.5.0", ("3.0.0",)),
    Major("azuread", "3.8.0", ("3.0.0",)),
    Major("azuread", "2.53.1", ("2.3.0", "2.30.0")),
    Major("github", "5.45.0", namespace="integrations"),
    Major("terraform", "1.11.0", namespace="terraform.io/builtin"),
)

# PyPI packages generated from a later release of the same major than conda-forge has.
BINDINGS = {
    "aws-6": "cdktn-provider-aws==25.8.1",
    "azurerm-4": "cdktn-provider-azurerm==17.0.0",
    "azurerm-3": "cdktf-cdktf-provider-azurerm==12.27.0",
    "google-7": "cdktn-provider-google==20.3.1",
    "google-6": "cdktf-cdktf-provider-google==16.12.1",
    "google-5": "cdktf-cdktf-provider-google==13.32.1",
}

# Pulumi's PyPI packages that wrap the same major. Their docstrings have an example of each import ID.
PULUMI = {
    "aws-6": "pulumi-aws==7.51.1",
    "aws-5": "pulumi-aws==6.83.4",
    "azurerm-4": "pulumi-azure==6.40.1",
    "azurerm-3": "pulumi-azure==5.89.3",
    "google-7": "pulumi-gcp==9.37.1",
    "google-6": "pulumi-gcp==8.41.1",
    "google-5": "pulumi-gcp==7.38.0",
}
