"""A methods paragraph, written from the settings that were applied."""

from collections.abc import Iterable

from cuefit.errors import listing
from cuefit.study import Result
from cuefit.trials.table import SUBJECT

REFERENCES = {
    "Acerbi et al., 2018": "Acerbi L, Dokka K, Angelaki DE, Ma WJ (2018). Bayesian comparison of "
    "explicit and implicit causal inference strategies in multisensory heading perception. "
    "PLoS Computational Biology 14(7), e1006110.",
    "Körding et al., 2007": "Körding KP, Beierholm U, Ma WJ, Quartz S, Tenenbaum JB, Shams L "
    "(2007). Causal inference in multisensory perception. PLoS ONE 2(9), e943.",
    "Mohl et al., 2020": "Mohl JT, Pearson JM, Groh JM (2020). Monkeys and humans implement "
    "causal inference to simultaneously localize auditory and visual stimuli. "
    "Journal of Neurophysiology 124(3), 715–727.",
    "Rigoux et al., 2014": "Rigoux L, Stephan KE, Friston KJ, Daunizeau J (2014). Bayesian model "
    "selection for group studies – revisited. NeuroImage 84, 971–985.",
    "Stephan et al., 2009": "Stephan KE, Penny WD, Daunizeau J, Moran RJ, Friston KJ (2009). "
    "Bayesian model selection for group studies. NeuroImage 46(4), 1004–1017.",
    "Wozny et al., 2010": "Wozny DR, Beierholm UR, Shams L (2010). Probability matching as a "
    "computational strategy used in perception. PLoS Computational Biology 6(8), e1000871.",
}
STRATEGIES = {
    "averaging": "the fused and segregated estimates weighted by the posterior probability of "
    "one cause",
    "selection": "the estimate under the more probable causal structure; Wozny et al., 2010",
    "matching": "the estimate under a structure drawn from its posterior; Wozny et al., 2010",
    "criterion": "fusion where the measurements differ by less than a fixed criterion; "
    "Acerbi et al., 2018",
    "soft_criterion": "fusion by a criterion on the distance, compared with noise",
    "stochastic": "fusion on a fixed share of trials, whatever was measured",
    "fusion": "the fused estimate on every trial",
    "segregation": "the segregated estimates on every trial",
}
PARTS = {
    "linear_noise": "noise that grew linearly with eccentricity",
    "cosine_noise": "noise that grew with eccentricity by the law of Acerbi et al., 2018",
    "plateau_noise": "noise that grew with eccentricity up to a plateau",
    "power_noise": "noise that grew as a power of eccentricity",
    "two_gaussian_prior": "a prior that mixed two Gaussians",
    "laplace_prior": "a prior that mixed a Gaussian and a Laplace density",
    "uniform_prior": "a uniform prior",
    "stimulus_prior": "a prior on the experiment's own stimuli",
    "pair_prior": "a prior on the experiment's own pairs of stimuli",
    "gain": "a gain on the stimulus",
    "measurement_gain": "a gain on the measurement",
    "offset": "a constant shift of the measurement",
    "bisensory_noise": "noise that changed when another cue was present",
    "biased": "measurements centred on the subject's mean unisensory reports",
    "sampled": "reports drawn from the posterior",
    "posterior_mass": "left-right answers that followed the side with more posterior mass",
    "unity_threshold": "a free threshold for reporting one cause",
    "unity_matching": "unity reports drawn from the posterior",
    "ratings": "ratings by ordered thresholds on the log odds of one cause",
    "separate_motor": "a motor noise for each cue",
    "separate_lapses": "a lapse rate for each report",
    "all_or_none": "cues that all shared one cause or had one each",
}
REPORTS = {
    "continuous": "A continuous report was the estimate plus Gaussian motor noise",
    "levels": "A report in levels was the level nearest to the estimate",
    "left-right": "A left-right answer was the side on which the estimate fell",
    "one-or-two": "One or two locations were reported, with Gaussian motor noise, and their "
    "number was the judgement of unity (Mohl et al., 2020)",
}
SCORED = {
    "unity": "Only the judgements of unity were scored.",
    "locations": "Only the reports about the cues were scored, not the judgements of unity.",
    "bisensory": "Only trials with several cues were scored.",
}
MEASURES = {
    "bic": "the Bayesian information criterion",
    "aic": "Akaike's information criterion",
    "aicc": "Akaike's information criterion, corrected for sample size",
    "laplace": "Laplace's approximation to the model evidence",
    "cv": "the cross-validated log-likelihood",
    "loo": "leave-one-out cross-validation of posterior samples",
}


def methods(result: Result) -> tuple[str, list[str]]:
    """The paragraph, and the references that it cites."""
    parts = (_data, _models, _causes, _responses, _constraints, _fitting, _comparison)
    text = " ".join(sentence for part in parts for sentence in part(result))
    return text, [full for short, full in REFERENCES.items() if short in text]


def _data(result: Result) -> list[str]:
    trials, version = result.trials, result.run["versions"]["cuefit"]
    subjects = trials.table[SUBJECT].nunique() if SUBJECT in trials.conditions else 0
    of = f" of {subjects} subjects" if subjects > 1 else ""
    apart = f"separately for each {listing(result.by)}" if result.by else "all together"
    sentences = [
        "Models of causal inference (Körding et al., 2007) were fitted with cuefit "
        f"{version} to {len(trials):,} trials{of}, {apart}."
    ]
    if len(result.left_out):
        sentences.append(f"Of the rows in the data, {len(result.left_out):,} had been left out.")
    return sentences


def _models(result: Result) -> list[str]:
    from cuefit.observer.observer import PLUS_OUTSIDE_BRACKETS

    models = [PLUS_OUTSIDE_BRACKETS.split(name) for name in result.settings.models]
    strategies = [_strategy(name) for name in dict.fromkeys(model[0] for model in models)]
    shared = [part for part in models[0][1:] if all(part in model for model in models)]
    varied = dict.fromkeys(part for model in models for part in model[1:] if part not in shared)
    standard = "In the standard observer, each" if shared or varied else "Each"
    sentences = [
        f"{standard} cue was measured with Gaussian noise of constant width, and sources were "
        "drawn from a Gaussian prior.",
        f"The {'strategies were' if len(strategies) > 1 else 'strategy was'} "
        f"{listing(strategies)}.",
    ]
    if shared:
        sentences.append(f"All models departed from that observer in having {_parts(shared)}.")
    if varied:
        sentences.append(f"The {len(models)} models differed in whether they had {_parts(varied)}.")
    return sentences


def _causes(result: Result) -> list[str]:
    trials, sentences = result.trials, []
    if trials.relative:
        sentences.append("One cause meant an asynchrony of 0, and two meant one from the prior.")
    if len(trials.cues) == 3:
        sentences.append("Unity meant that all three cues shared a cause.")
        if any("all_or_none" not in name for name in result.settings.models):
            sentences.append("Any two of them could also share one, which gave five structures.")
    if len(trials.dimensions) > 1:
        sentences.append(
            f"The dimensions {listing(trials.dimensions)} had independent noises and priors, and "
            "added their evidence to one causal judgement."
        )
    return sentences


def _parts(names: Iterable[str]) -> str:
    tags = {name: name.partition("(")[0] for name in names}
    return listing([f"{PARTS[t]} [{n}]" if t in PARTS else n for n, t in tags.items()])


def _strategy(name: str) -> str:
    if name.startswith("only_"):
        return f"{name} (every report follows that one cue)"
    return f"{name} ({STRATEGIES[name]})" if name in STRATEGIES else name


def _responses(result: Result) -> list[str]:
    trials, settings = result.trials, result.settings
    used = [
        form
        for place, form in enumerate(trials.formats)
        if (trials.asked & (trials.format_index == place)).any() and settings.score != "unity"
    ]
    sentences = [f"{REPORTS[kind]}." for kind in dict.fromkeys(form.kind for form in used)]
    # lapse_share divides the slips of a count, and is no rate of guessing.
    lapses = result.parameters[result.parameters["parameter"].str.match("lapse(?!_share)")]
    if ((lapses["status"] != "fixed") | (lapses["estimate"] > 0)).any():
        ranges = [f"{f.range[0]:.4g} to {f.range[1]:.4g}" for f in used if not f.levels]
        over = f"the range {listing(ranges)}" if ranges else "the choices"
        sentences.append(f"On a lapse, responses were uniform over {over}.")
    if (trials.asked.sum(axis=1) + trials.asked_unity + trials.asked_rating > 1).any():
        way = "as if independent" if settings.independent_reports else "jointly"
        sentences.append(f"The responses of one trial were scored {way}.")
    return [*sentences, SCORED[settings.score]] if settings.score in SCORED else sentences


def _constraints(result: Result) -> list[str]:
    settings, table = result.settings, result.parameters
    fixed = table[table["status"] == "fixed"].drop_duplicates(["parameter", "estimate"])
    rules = [
        *(f"{row.parameter} was fixed at {row.estimate:g}" for row in fixed.itertuples()),
        *(f"{name} was kept between {a:g} and {b:g}" for name, (a, b) in settings.bounds.items()),
        *(f"{name} was equal to {other}" for name, other in settings.tie.items()),
        *(f"{name} took one value for each {column}" for name, column in settings.split.items()),
    ]
    counts = result.fits["n_parameters"].agg(["min", "max"]).unique()
    free = f"Each fit had {' to '.join(map(str, counts))} free parameters"
    return [f"{free}; {listing(rules)}." if rules else f"{free}."]


def _fitting(result: Result) -> list[str]:
    settings, starts = result.settings, result.settings.starts
    sentences = [
        "Likelihoods were computed by deterministic numerical integration and maximised from "
        f"{starts} starting point{'s' * (starts != 1)}.",
        "Intervals are 95% profile-likelihood intervals.",
    ]
    if settings.bootstrap:
        sentences.append(
            f"Bootstrap intervals are the percentiles of {settings.bootstrap:,} fits to trials "
            "drawn with replacement within each kind of trial."
        )
    if settings.folds:
        sentences.append(f"Fits were cross-validated in {settings.folds} stratified folds.")
    if settings.predictive_checks:
        sentences.append("Each fit was checked against studies simulated from it.")
    return sentences


def _comparison(result: Result) -> list[str]:
    if len(result.comparison) == 1:
        return []
    measure = MEASURES.get(result.evidence.measure, result.evidence.measure)
    subjects = len(result.evidence.by_subject)
    summed = ", summed over each subject's fits" if len(result.evidence.by_fit) > subjects else ""
    sentences = [f"Models were compared by {measure}{summed}."]
    if subjects > 1:
        sentences.append(
            "Their frequencies in the population were estimated by random-effects model selection "
            "(Stephan et al., 2009), with Dirichlet prior counts that summed to 1, and are "
            "reported with protected exceedance probabilities (Rigoux et al., 2014)."
        )
    return sentences
