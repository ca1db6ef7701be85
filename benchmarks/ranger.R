# Fits and predicts with ranger on the arrays that contenders.py wrote, and writes the results back.
arguments <- as.list(commandArgs(trailingOnly = TRUE))
names(arguments) <- c("folder", "columns", "trees", "mtry", "leaf", "threads", "seed", "classes", "rule", "weighted")
folder <- arguments$folder
number <- function(name) as.integer(arguments[[name]])
read_doubles <- function(name) {
  path <- file.path(folder, name)
  readBin(path, "double", file.size(path) / 8)
}
read_matrix <- function(name) {
  x <- matrix(read_doubles(name), ncol = number("columns"))
  colnames(x) <- paste0("x", seq_len(ncol(x)))
  x[is.nan(x)] <- NA
  x
}
status_kb <- function(field) {
  as.numeric(gsub("\\D", "", grep(field, readLines("/proc/self/status"), value = TRUE)))
}

library(ranger)
train <- read_matrix("train")
test <- read_matrix("test")
y <- read_doubles("y")
if (number("classes")) y <- factor(y)
weights <- if (number("weighted")) read_doubles("weights")
is_extra <- arguments$rule == "extra"

invisible(gc())
writeLines("5", "/proc/self/clear_refs")
before <- status_kb("VmRSS")
fit_seconds <- system.time(forest <- ranger(
  x = train, y = y, num.trees = number("trees"), mtry = number("mtry"), min.bucket = number("leaf"),
  min.node.size = 1, num.threads = number("threads"), seed = number("seed") + 1, oob.error = FALSE,
  verbose = FALSE, case.weights = weights, replace = !is_extra, sample.fraction = 1,
  splitrule = if (is_extra) "extratrees"
))[["elapsed"]]
megabytes <- (status_kb("VmHWM") - before) / 1024
predict_seconds <- system.time(
  predicted <- predict(forest, test, num.threads = number("threads"))$predictions
)[["elapsed"]]
writeBin(c(fit_seconds, predict_seconds, megabytes, as.numeric(as.character(predicted))), file.path(folder, "results"))
