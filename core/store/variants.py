"""Prompt variants that the analyst wrote."""

from sqlalchemy import delete, select

from creditbench.errors import InputError
from creditbench.options import check_choice
from creditbench.prompts.settings import VARIANTS
from creditbench.prompts.variants import check_template
from creditbench.store.database import Section, upsert
from creditbench.store.tables import prompt_variants


class Variants(Section):
    """Templates by name."""

    def all(self) -> dict[str, str]:
        """Each saved name with its template."""
        return {row.name: row.template for row in self._database.rows(select(prompt_variants))}

    def template(self, name: str) -> str | None:
        """Return a saved variant's template, or None for a built-in variant."""
        saved = self.all()
        return saved.get(check_choice(name, [*VARIANTS, *saved], "prompt variant"))

    def save(self, name: str, template: str) -> None:
        """Save a variant. Raises for a name or template that cannot be used."""
        if not name.replace("-", "").replace("_", "").isalnum() or name in VARIANTS:
            raise InputError(f"A variant's name has letters, digits and hyphens, and is none of {', '.join(VARIANTS)}.")
        check_template(template)
        self._database.write(upsert(prompt_variants), {"name": name, "template": template})

    def delete(self, name: str) -> None:
        """Delete a variant. Runs that used it keep their own copy."""
        self._database.write(delete(prompt_variants).filter_by(name=name))
