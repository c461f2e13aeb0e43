// RooFit's side of beside_roofit.py: a Crystal Ball with a fixed tail over an exponential.
// Usage: roofit EVENTS TOYS FILE. It writes the events to FILE, and prints its results as JSON.
#include <RooAddPdf.h>
#include <RooCBShape.h>
#include <RooDataSet.h>
#include <RooExponential.h>
#include <RooMinimizer.h>
#include <RooMsgService.h>
#include <RooRealVar.h>

#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <memory>

static double seconds() { return double(std::clock()) / CLOCKS_PER_SEC; }

struct Model {
    RooRealVar M{"M", "", 3.5, 3.9}, mean{"mean", "", 3.686, 3.5, 3.9}, sigma{"sigma", "", 0.03, 0.005, 0.2};
    RooRealVar alpha{"alpha", "", 1.5}, n{"n", "", 3}, slope{"slope", "", -2, -20, 20}, S, B;
    RooCBShape peak{"peak", "", M, mean, sigma, alpha, n};
    RooExponential rest{"rest", "", M, slope};
    RooAddPdf sum{"sum", "", {peak, rest}, {S, B}};
    RooArgSet free{mean, sigma, slope, S, B}, truth;

    explicit Model(double events) : S("S", "", 0.4 * events, 0, 2 * events), B("B", "", 0.6 * events, 0, 2 * events) {
        free.snapshot(truth);
    }

    std::unique_ptr<RooDataSet> draw() {
        free.assign(truth);
        return std::unique_ptr<RooDataSet>(sum.generate(M, RooFit::Extended()));
    }

    std::unique_ptr<RooAbsReal> likelihood(RooDataSet& data) {
        return std::unique_ptr<RooAbsReal>(sum.createNLL(data, RooFit::EvalBackend("cpu"), RooFit::Offset(true)));
    }
};

static void minimise(RooAbsReal& likelihood, bool errors) {
    RooMinimizer minimiser(likelihood);
    minimiser.setPrintLevel(-1);
    minimiser.setStrategy(errors ? 1 : 0);
    minimiser.migrad();
    if (errors) minimiser.hesse();
}

int main(int, char** arguments) {
    RooMsgService::instance().setGlobalKillBelow(RooFit::FATAL);
    Model large(std::atof(arguments[1])), small(1000);
    auto data = large.draw();
    std::FILE* file = std::fopen(arguments[3], "w");
    std::fprintf(file, "M\n");
    for (int k = 0; k < data->numEntries(); ++k) std::fprintf(file, "%.8f\n", data->get(k)->getRealValue("M"));
    std::fclose(file);
    // The first fit loads libraries, which is not counted.
    minimise(*small.likelihood(*small.draw()), true);

    double start = seconds();
    minimise(*large.likelihood(*data), true);
    double fit = seconds() - start;

    int toys = std::atoi(arguments[2]);
    start = seconds();
    for (int k = 0; k < toys; ++k) {
        auto toy = small.draw();
        auto likelihood = small.likelihood(*toy);
        for (bool held : {true, false}) {
            small.mean.setConstant(held);
            minimise(*likelihood, false);
        }
    }
    std::printf("{\"fit\": %g, \"toys\": %g, \"S\": %.9g, \"error\": %g}\n", fit, toys / (seconds() - start),
                large.S.getVal(), large.S.getError());
}
