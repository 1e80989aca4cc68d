"""What is assumed of an agent where its file cannot tell, and how to say otherwise."""

from silver_core.schema.cards import EnvSpec


def frames_note(spec: EnvSpec) -> str:
    """For an agent that is played on an Atari game with the usual preprocessing."""
    return (
        "Its file does not say how frames were prepared. It is given the usual four grey 84×84 frames, valued 0 to "
        f"255, with one action in 4 frames, as make_atari_env gives on {spec.title}NoFrameskip-v4. On {spec.id}, "
        "which skips frames itself, make_atari_env gives one action in 16 frames. If it was trained so, import it "
        f"with --env {spec.id} --wrapper AtariWrapper --frame-stack 4."
    )
