"""Help texts for the jargon, so that every page explains a term in the same words."""

FIDELITY = (
    "How often a surrogate does what the agent does, in episodes that it was not fitted to. An agent that repeats a "
    "route meets the same states in all of them, so the fair figures are those on new states and after a detour. "
    "Its own episodes are those that the surrogate itself plays. Intervals are 95%, across episodes."
)
RETURN = (
    "The raw score of a whole episode. Every policy plays from the same seeds, or from the first so many where a "
    "number of episodes is given. Intervals are 95%."
)
BASELINES = (
    "Each model is fitted again with several seeds: to the boundary states with the agent's labels (the method), to as "
    "many random states, and to the boundary states with their clusters' labels (the original SILVER). Better and "
    "worse mean that the 95% interval of the difference, on all held-out states, excludes zero, "
    "with no correction for the number of comparisons."
)
SHAPLEY = "A feature's Shapley value is its fair share of the gap between this state's output and the average state's."
BEESWARM = f"One dot for each state and feature, in a sample of states. {SHAPLEY}"
IMPORTANCE = "How far each feature moves the output on average. Colours divide the states by the agent's action."
NOISE_FLOOR = (
    "A state is compared with those that are like it, and any column helps to narrow them down. So a column that "
    "means nothing gets attribution too. The dashed band shows how much; only what reaches beyond it counts."
)
DEPENDENCE = "One dot a state. Vertical spread at one value means that the feature's effect depends on the others."
CLUSTERS = (
    "k-means groups the states' Shapley vectors, one cluster for each action. A boundary point is the state most "
    "nearly equidistant from two centroids. Only two dimensions are drawn, so it need not look halfway here."
)
PURITY = "SILVER hopes that each cluster holds one action. Each row shows what the agent really does in that cluster."
CONFUSION = "Each row is an action of the agent in held-out episodes, and shows what the surrogate did there."
REFINED = (
    "Starts from the boundary states, then plays, has the agent label the states that it reaches, and is fitted again."
)
SALIENCY = "Yellow marks where blurring the frames moves this feature most."
TRACKING = (
    "How well each concept predicts the feature, on episodes not used for the fit. The dashed line "
    "is the best score when episodes are permuted. These are associations, not causes."
)
REGIONS = (
    "A region is one on/off pattern of the hidden ReLUs, within which the network is linear. A transition is a change "
    "of region along a trajectory. Density is transitions for each neuron and unit of length."
)
TRAJECTORIES = (
    "Fixed: one episode of the final policy, traced through every checkpoint. Current: one of the checkpoint itself. "
    "Random actions: the mean of ten episodes. Random lines: 100 infinite lines through the origin."
)
FOCUS = "The surrogates set every control. The account in words, and a study's trials, cover this one."
