// A peer of the benchmarks: GLW toys with Ceres' TinySolver and automatic derivatives, two fits a toy.
//
// Its input is the number of toys, the Cholesky factor of the covariance by rows, and φ3, δ_B and r_B, in radians, at
// which to draw. It prints the CPU seconds, and the mean Δχ² as a check.

#include <ceres/tiny_solver.h>
#include <ceres/tiny_solver_autodiff_function.h>

#include <ctime>
#include <iostream>
#include <random>

using Eigen::Matrix4d, Eigen::Vector4d;

// R₊, R₋, A₊ and A₋. Only the free fit differentiates by φ3.
template <class Angle, class T>
void predict(const Angle& cos_phi3, const Angle& sin_phi3, const T& delta, const T& r, T* values) {
    using std::cos, std::sin;
    const T even = 2.0 * r * cos(delta) * cos_phi3, odd = 2.0 * r * sin(delta) * sin_phi3, base = 1.0 + r * r;
    values[0] = base + even;
    values[1] = base - even;
    values[2] = odd / values[0];
    values[3] = -odd / values[1];
}

struct Toy {
    Matrix4d whitening;
    Vector4d data;

    template <class T>
    bool whiten(const T* values, T* residuals) const {
        for (int i = 0; i < 4; ++i) {
            residuals[i] = whitening(i, 0) * (values[0] - data[0]);
            for (int j = 1; j <= i; ++j) residuals[i] += whitening(i, j) * (values[j] - data[j]);
        }
        return true;
    }
};

struct Conditional {
    const Toy& toy;
    double cos_phi3, sin_phi3;

    template <class T>
    bool operator()(const T* x, T* residuals) const {
        T values[4];
        predict(cos_phi3, sin_phi3, x[0], x[1], values);
        return toy.whiten(values, residuals);
    }
};

struct Free {
    const Toy& toy;

    template <class T>
    bool operator()(const T* x, T* residuals) const {
        T values[4];
        predict(cos(x[0]), sin(x[0]), x[1], x[2], values);
        return toy.whiten(values, residuals);
    }
};

template <class Residuals, int N>
struct Fitter {
    using Function = ceres::TinySolverAutoDiffFunction<Residuals, 4, N>;
    Function function;
    ceres::TinySolver<Function> solver;

    explicit Fitter(const Residuals& residuals) : function(residuals) { solver.options.function_tolerance = 1e-4; }

    double chi2(Eigen::Matrix<double, N, 1> point) { return 2.0 * solver.Solve(function, &point).final_cost; }
};

int main() {
    long toys;
    Matrix4d factor;
    double phi3, delta, r;
    std::cin >> toys;
    for (int k = 0; k < 16; ++k) std::cin >> factor(k / 4, k % 4);
    std::cin >> phi3 >> delta >> r;

    Toy toy{factor.inverse(), {}};
    const Conditional conditional{toy, std::cos(phi3), std::sin(phi3)};
    const Free free{toy};
    Fitter<Conditional, 2> conditional_fit(conditional);
    Fitter<Free, 3> free_fit(free);
    Vector4d mean;
    predict(conditional.cos_phi3, conditional.sin_phi3, delta, r, mean.data());

    std::mt19937_64 engine(1);
    std::normal_distribution<double> normal;
    double sum = 0;
    const std::clock_t start = std::clock();
    for (long n = 0; n < toys; ++n) {
        toy.data = mean + factor * Vector4d::NullaryExpr([&] { return normal(engine); }).eval();
        sum += conditional_fit.chi2({delta, r}) - free_fit.chi2({phi3, delta, r});
    }
    std::cout << double(std::clock() - start) / CLOCKS_PER_SEC << ' ' << sum / toys << '\n';
}
