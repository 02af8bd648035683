"""`audit_after_complete`, where a person's merge is what completes the session."""


def test_an_audit_follows_a_merge_by_hand(flow):
    project = flow.project
    project.commit({"PRD.md": "- [ ] Add one\n", ".gitralph/config.toml": "audit_after_complete = true\n"})
    project.write({"feature1.sh": "in the way\n"})
    flow.run("start", code=3)
    assert flow.steps == "implement"
    project.write({"feature1.sh": None})
    project.ralph("merge")
    assert flow.steps == "implement audit"
