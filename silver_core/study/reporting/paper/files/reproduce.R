# Reproduces the contrasts in contrasts.csv from the files in ../data, and writes ../reproduced-r.csv.
# Run it with Rscript, or source it with the folder above this one as the working directory.
suppressMessages(library(lme4))

script <- sub("--file=", "", grep("^--file=", commandArgs(), value = TRUE))
if (length(script)) setwd(file.path(dirname(gsub("~+~", " ", script, fixed = TRUE)), ".."))

# Names stay text, even one such as NA or 007.
read <- function(file, numbers) {
  table <- read.csv(file, colClasses = "character", na.strings = character(), encoding = "UTF-8")
  table[numbers] <- lapply(table[numbers], as.numeric)
  table
}
trials <- subset(read("data/trials.csv", c("correct", "rt_ms", "chance")), excluded == "0")
scores <- read("data/scores.csv", "value")
contrasts <- read("scripts/contrasts.csv", c("bound", "family_size", "bounded_size"))
if (!nrow(contrasts)) stop("The study has no contrast to reproduce yet.")

codes <- function(...) {
  combined <- paste(..., sep = "\r")
  match(combined, unique(combined))
}

# One task's trials, in cells of explanation, run and phase.
task_trials <- function(task, versions, is_time, over_agents) {
  data <- trials[trials$task == task & trials$version %in% strsplit(versions, "+", fixed = TRUE)[[1]], ]
  if (over_agents) data$run <- ""  # here the agents are the stimuli
  data$cell <- factor(codes(data$explanation, data$run, data$phase))
  data$shown <- ifelse(data$phase == "before", "", data$explanation)
  data$y <- if (is_time) log(pmax(data$rt_ms, 1) / 1000) else data$correct
  data
}

# Each cell's weight in a less b, averaged over the levels of the other factor that both have.
contrast_weights <- function(data, contrast) {
  cells <- data[!duplicated(data$cell), ]
  own <- if (contrast$factor == "run") cells$run else cells$explanation
  other <- if (contrast$factor == "run") cells$explanation else cells$run
  side <- (own == contrast$a) - (own == contrast$b & contrast$factor != "chance")
  phase <- ifelse(cells$phase == "before", -(contrast$measure == "gain"), 1)
  needed <- (1 + (contrast$factor != "chance")) * (1 + (contrast$measure == "gain"))
  counted <- ave(abs(side * phase), other, FUN = sum) == needed & (contrast$run == "" | cells$run == contrast$run)
  side * phase * counted / length(unique(other[counted]))
}

# Crossed random effects: an intercept for each unit, and an effect of whatever varies within it. NULL if it fails.
fit_model <- function(data, is_time) {
  # A cell that is all right or all wrong has infinite log odds, and says nothing of the variances.
  if (!is_time) data <- droplevels(data[ave(data$y, data$cell) %% 1 != 0, ])
  levels <- list()
  for (term in c("participant", "participant:shown", "participant:run", "stimulus", "stimulus:shown")) {
    own <- do.call(codes, unname(data[strsplit(term, ":")[[1]]]))
    is_new <- !any(vapply(levels, identical, TRUE, own))
    if (is_new && max(own) > 1 && max(own) < nrow(data)) levels[[term]] <- own
  }
  crossed <- setdiff(names(levels), head(grep("^participant", names(levels), value = TRUE), 2))
  if (sum(vapply(levels[crossed], max, 0)) > 600) return(NULL)  # as SILVER Lab does, for the sake of time
  data$cells <- 1 * outer(data$cell, levels(data$cell), "==")
  if (!length(levels)) return(NULL)
  formula <- as.formula(paste("y ~ 0 + cells +", paste0("(1 | ", names(levels), ")", collapse = " + ")))
  precise <- glmerControl(optimizer = "bobyqa", tolPwrss = 1e-10, calc.derivs = FALSE)
  fit <- try(suppressMessages(if (is_time) lmer(formula, data) else glmer(formula, data, binomial, control = precise)))
  if (inherits(fit, "try-error") || (!is_time && max(unlist(VarCorr(fit))) > 3^2)) return(NULL)
  list(fit = fit, cells = as.integer(levels(data$cell)))
}
models <- new.env()
model_of <- function(data, contrast, is_time) {
  key <- paste(contrast$versions, contrast$task, is_time)
  if (!exists(key, models, inherits = FALSE)) assign(key, fit_model(data, is_time), models)
  get(key, models)
}

# For participants or for stimuli: how many the contrast rests on, and its variance if they alone were sampled.
sampling <- function(data, unit, weights, gradient) {
  counts <- unclass(table(data[[unit]], data$cell))
  sizes <- colSums(counts)
  influence <- counts %*% (weights / sizes)^2
  number <- sum(influence)^2 / sum(influence^2)
  met <- counts[, weights != 0, drop = FALSE] > 0
  residuals <- tapply(data$y - ave(data$y, data$cell), list(data[[unit]], data$cell), sum, default = 0)
  corrected <- residuals / sqrt(pmax(1 - sweep(counts, 2, sizes, "/"), 1e-12))
  c(fewest = min(colSums(met)), number = number, df = max(1, number - qr(met * 1)$rank),
    variance = sum((corrected %*% (gradient / sizes))^2))
}

from_model <- function(fit, weights, units, is_time) {
  sd <- sqrt(sum(unlist(VarCorr(fit))))
  average <- function(f) sapply(fixef(fit), function(b) integrate(function(z) f(b + sd * z) * dnorm(z), -9, 9)$value)
  values <- if (is_time) exp(fixef(fit)) else average(plogis)
  gradient <- weights * (if (is_time) values else average(dlogis))
  variance <- drop(gradient %*% as.matrix(vcov(fit)) %*% gradient)
  if (!is_time) variance <- variance * max(units["number", ] / units["df", ])
  list(estimate = sum(weights * values), se = sqrt(variance), df = min(units["df", ]),
       method = if (isSingular(fit)) "reduced mixed model" else "mixed model")
}

quasi_f <- function(data, weights, values, units, is_time) {
  sizes <- tabulate(data$cell)
  if (is_time) {
    noise <- sum((weights * values / sizes)^2 * tapply((data$y - ave(data$y, data$cell))^2, data$cell, sum))
  } else {
    shrunk <- (values * sizes + 1) / (sizes + 2)
    noise <- sum(weights^2 * shrunk * (1 - shrunk) / (sizes + 2))
  }
  parts <- pmax(units["variance", ], if (is_time) 1e-18 else noise)
  variance <- max(sum(parts) - noise, parts)
  df <- min(max(variance^2 / sum(parts^2 / units["df", ]), min(units["df", ])), sum(units["df", ]))
  if (units["fewest", "stimulus"] == 1) {
    variance <- parts[["participant"]]
    df <- units["df", "participant"]
  }
  list(estimate = sum(weights * values), se = sqrt(variance), df = df, method = "quasi-F")
}

trial_effect <- function(contrast) {
  is_time <- contrast$measure == "time"
  data <- task_trials(contrast$task, contrast$versions, is_time, identical(contrast$over_agents, "True"))
  weights <- contrast_weights(data, contrast)
  means <- as.vector(tapply(data$y, data$cell, mean))
  values <- if (is_time) exp(means) else means
  gradient <- if (is_time) weights * values else weights
  units <- sapply(c("participant", "stimulus"), sampling, data = data, weights = weights, gradient = gradient)
  rarer <- round(pmin(means, 1 - means) * tabulate(data$cell))[weights != 0]
  can_model <- min(units["fewest", ]) >= 10 && (is_time || min(rarer) >= 5)
  # Where SILVER Lab could not fit the model it reported the quasi-F, so that is the test to reproduce.
  model <- if (can_model && !identical(contrast$model_failed, "True")) model_of(data, contrast, is_time)
  effect <- if (is.null(model)) quasi_f(data, weights, values, units, is_time) else
    from_model(model$fit, weights[model$cells], units, is_time)
  if (contrast$factor == "chance") {
    effect$estimate <- effect$estimate - sum(weights * tapply(data$chance, data$cell, mean))
  }
  effect
}

# Exact over every assignment of signs for up to 13 gaps, tied or not.
signed_rank_p <- function(gaps) {
  gaps <- gaps[gaps != 0]
  if (length(gaps) < 2) return(1)
  if (length(gaps) > 13) return(suppressWarnings(wilcox.test(gaps, correct = FALSE)$p.value))
  ranks <- rank(abs(gaps))
  sums <- as.matrix(expand.grid(rep(list(0:1), length(gaps)))) %*% ranks
  min(1, 2 * min(mean(sums <= sum(ranks[gaps > 0])), mean(sums >= sum(ranks[gaps > 0]))))
}

rating_effect <- function(contrast) {
  own <- scores[scores$measure == contrast$measure & scores$versions == contrast$versions, ]
  if (contrast$run != "") own <- own[own$run == contrast$run, ]
  level <- if (contrast$factor == "run") own$run else own$explanation
  people_at <- function(name) with(own[level == name, ], tapply(value, participant, mean))
  first <- people_at(contrast$a)
  if (contrast$factor == "clip") {
    return(list(estimate = mean(first), se = sd(first) / sqrt(length(first)), df = length(first) - 1,
                method = "Wilcoxon's signed-rank test", p = signed_rank_p(as.vector(first))))
  }
  second <- people_at(contrast$b)
  both <- intersect(names(first), names(second))
  test <- if (length(both)) t.test(first[both] - second[both]) else t.test(first, second)
  list(estimate = mean(test$conf.int), se = test$stderr, df = unname(test$parameter),
       method = if (length(both)) "paired t-test" else "Welch's t-test")
}

tested <- function(contrast) {
  effect <- if (contrast$task == "rating") rating_effect(contrast) else trial_effect(contrast)
  if (is.null(effect[["p"]])) effect$p <- 2 * pt(-abs(effect$estimate) / effect$se, effect$df)
  with(effect, data.frame(
    estimate, low = estimate - qt(0.975, df) * se, high = estimate + qt(0.975, df) * se, df, p,
    p_equivalence = pt((abs(estimate) - contrast$bound) / se, df), method
  ))
}

results <- cbind(contrasts, do.call(rbind, lapply(seq_len(nrow(contrasts)), function(i) tested(contrasts[i, ]))))
results$p_adjusted <- p.adjust(results$p, "holm", n = results$family_size[1])
bounded <- !is.na(results$bound)
results$p_equivalence[bounded] <- p.adjust(results$p_equivalence[bounded], "holm", n = results$bounded_size[1])
results[c("family_size", "bounded_size")] <- NULL
write.csv(results, "reproduced-r.csv", row.names = FALSE, na = "")
print(results, row.names = FALSE)
